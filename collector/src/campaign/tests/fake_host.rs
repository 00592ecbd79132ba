//! A host without processes, sockets or clocks, which notes what it is asked to do.

use std::cell::{Cell, RefCell};
use std::future::pending;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};
use servescope_results::{Field, Record, Value};
use tokio::sync::Notify;

use crate::campaign::Host;
use crate::campaign::launch::Launch;
use crate::engine::load::fake::{finished, refused, served};
use crate::engine::load::{Finished, Load, Place, RowTemplate, StepExecutor, Sweep};
use crate::engine::{Events, RunSpec};

/// What goes wrong in an action.
#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    /// A launch or a probe fails, or every request of a step does.
    Fails,
    /// The server's process ends.
    Dies,
    /// The server stops answering, and its process goes on.
    Hangs,
    /// The user presses Ctrl-C.
    Interrupted,
}

/// The machine of one run of a campaign.
#[derive(Default)]
pub struct Machine {
    /// Everything that was done: "start a", "probe a", "a at 4" for a step, and "stop".
    pub actions: RefCell<Vec<String>>,
    /// Each strikes the first time that its action is done.
    pub faults: RefCell<Vec<(&'static str, Fault)>>,
    /// What every server tells of itself.
    pub server_facts: Record,
    /// Goes up by one each time that it is read.
    pub clock: Cell<i64>,
    pub ctrl_c: Notify,
    pub has_server: Cell<bool>,
    /// Whether the server has died or hangs.
    pub damage: Cell<Option<Fault>>,
}

impl Machine {
    /// Notes an action, and returns whether it succeeds.
    async fn act(&self, action: String) -> bool {
        let position = self.faults.borrow().iter().position(|(at, _)| *at == action);
        let fault = position.map(|position| self.faults.borrow_mut().remove(position).1);
        self.actions.borrow_mut().push(action);
        match fault {
            Some(Fault::Interrupted) => {
                self.ctrl_c.notify_one();
                pending().await
            }
            Some(Fault::Dies | Fault::Hangs) => self.damage.set(fault),
            Some(Fault::Fails) | None => {}
        }
        fault.is_none()
    }
}

fn label(spec: &RunSpec) -> String {
    spec.labels.label.clone().unwrap_or("nameless".into())
}

impl<'a> Host for &'a Machine {
    type Executor = Steps<'a>;

    async fn start(
        &mut self,
        launch: &Launch,
        _: &[Launch],
        spec: &RunSpec,
        _: &Path,
    ) -> Result<()> {
        assert!(!self.has_server.replace(true), "two servers run at once");
        if !self.act(format!("start {}", label(spec))).await {
            bail!("cannot run {}", launch.command.words.join(" "));
        }
        Ok(())
    }

    async fn stop(&mut self) {
        self.damage.set(None);
        if self.has_server.replace(false) {
            self.act("stop".into()).await;
        }
    }

    fn has_server(&self) -> bool {
        self.has_server.get()
    }

    async fn gone(&mut self) {
        pending().await
    }

    async fn ending(&mut self, _: Duration) -> Option<String> {
        (self.damage.get() == Some(Fault::Dies)).then(|| "it was killed".into())
    }

    async fn prepare(&mut self, spec: &RunSpec, known: &mut Record) -> Result<Sweep<Steps<'a>>> {
        known.extend(self.server_facts.clone());
        if !self.act(format!("probe {}", label(spec))).await {
            bail!("it wants a key. Pass --api-key-env");
        }
        let workload = spec.open_workload(&Events::ignored())?;
        let mut template = spec.row_template(known);
        template.columns.extend(workload.columns().with(Field::RunId, self.now().to_string()));
        let steps = Steps { machine: self, label: label(spec), template };
        Ok(Sweep::new(steps, spec.load.plan(&workload)?.0, &Events::ignored()))
    }

    fn now(&self) -> Value<'static> {
        Value::Time(1000 * self.clock.replace(self.clock.get() + 1))
    }
}

/// The steps of one job.
pub struct Steps<'a> {
    machine: &'a Machine,
    label: String,
    template: RowTemplate,
}

impl StepExecutor for Steps<'_> {
    async fn measure(
        &mut self,
        load: Load,
        place: Place,
        _: impl Future<Output = ()>,
    ) -> Option<Finished> {
        let succeeds = self.machine.act(format!("{} at {}", self.label, load.level())).await;
        let figures = if succeeds { served(load) } else { refused() };
        Some(finished(
            &self.template,
            load,
            place,
            figures.with(Field::StartedAt, self.machine.now()),
        ))
    }

    async fn check_alive(&self) -> Result<(), String> {
        self.machine.damage.get().map_or(Ok(()), |_| Err("it gave no token".into()))
    }
}
