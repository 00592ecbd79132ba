//! Advice in sentences, which the terminal and the dashboard share.

use crate::analysis::advice::{Advice, BreakEven, Estimate, LeftOut, Question, Reason};
use crate::analysis::plan::{Caveat, DemandUnit, Limit, Plan};
use crate::analysis::predict::{self, Basis, Outlook};
use crate::dataset::Dataset;
use crate::model::format;
use crate::model::replies::Replies;
use crate::model::schema::Field;
use crate::model::table::distinct;
use crate::present::plan::{describe_fleet, first_few, word_caveats};
use crate::present::prediction::describe_support;

const FIRST_WAVE: &str = "The slowest first tokens of these runs may be those of the first requests, \
                          which all started at once. Real traffic may then fare better than these \
                          figures suggest. To know, measure with a warm-up.";

const MIX: &str = "This is a mix, so each class must keep to its own limits, and to any other limit on \
                   latency or errors. Only measured loads are ranked.";

impl Question {
    /// Returns the limits, the load and the headroom in words, as a title.
    pub fn describe(&self) -> String {
        let limits = Vec::from_iter(self.requirements.limits.iter().map(Limit::describe));
        let mut text = if limits.is_empty() {
            "No limits were given, so each deployment is at its peak".to_owned()
        } else {
            format!("Within {}", format::list(&limits))
        };
        if let Some(demand) = self.requirements.demand {
            text += &format!(", for {}", demand.describe());
            text.extend(
                (self.headroom.0 > 0.0).then(|| format!(" with {} headroom", self.headroom)),
            );
        }
        text
    }
}

impl Estimate {
    /// Returns the load on one replica in words, such as "concurrency 34" or "4.2 requests/s".
    pub fn describe_load(&self, dataset: &Dataset) -> String {
        match self.request_rate {
            _ if self.basis == Basis::Measured => dataset.row(self.choice.row).load(),
            Some(rate) => format!("{} requests/s", format::rough(rate)),
            None => format!("concurrency {}", self.streams),
        }
    }

    /// Says whether the figures were measured, and what they rest on.
    pub fn grounds(&self, dataset: &Dataset) -> String {
        let support = describe_support(dataset, &self.support);
        let range = match self.usd_per_million_output_tokens() {
            Some(usd) => format!(
                "${} to ${} per million {} tokens",
                format::rough(usd.low),
                format::rough(usd.high),
                dataset.row(self.choice.row).replies().counted_tokens()
            ),
            None if self.choice.output_per_gpu.is_some() => {
                self.output().describe_range() + " tokens/s per GPU"
            }
            None => self.output().describe_range() + " tokens/s",
        };
        let mut text = match self.basis {
            Basis::Measured => format!("This was measured, in {support}."),
            _ => format!("This is an estimate from {support}."),
        };
        text += &format!(" Its 90% range is {range}.");
        if self.allows_for_arrivals {
            text += " The plan takes the safe end of that.";
        }
        if let Some(row) = self.stopped_by_failure {
            text += &format!(" It stays below {}, at which a run failed.", dataset.row(row).load());
        }
        if self.is_at_highest_load {
            text += " It stops at the most load that runs vouch for, and may do better above that.";
        }
        text
    }
}

impl Advice {
    /// Names the model and the workload, as in "llama, 3,000 tokens in, 400 out".
    pub fn title(&self, dataset: &Dataset) -> String {
        let row = dataset.row(self.scenario);
        let workload = match self.lengths.filter(|_| self.has_asked_lengths) {
            Some(lengths) => lengths.describe() + &predict::kind(row),
            None => format::workload(row),
        };
        format!("{}, {workload}", row.model_name())
    }

    /// Restates the question for a reader who sees no form and knows no metric by name.
    pub fn conditions(&self, dataset: &Dataset, question: &Question) -> String {
        let limits = Vec::from_iter(question.requirements.limits.iter().map(Limit::plain_words));
        let mut text = match question.requirements.demand {
            Some(demand) => format!("For {}", demand.describe()),
            None if self.replies == Replies::Encodings => "For the most throughput".to_owned(),
            None => "For the most output".to_owned(),
        };
        let is_mix = dataset.row(self.scenario).is_whole_mix();
        text += &match (limits.is_empty(), is_mix) {
            (true, false) => ", with no limits.".to_owned(),
            (true, true) => ", within each class's own limits.".to_owned(),
            (false, _) => format!(", where {}.", format::list(&limits)),
        };
        let price = |estimate: &Estimate| {
            let accelerator = dataset.row(estimate.choice.row).text(Field::Accelerator)?;
            Some(format!("${} for {accelerator}", format::price(estimate.choice.usd_per_gpu_hour?)))
        };
        let prices = distinct(self.estimates.iter().filter_map(price));
        text.extend(
            (!prices.is_empty()).then(|| format!(" A GPU-hour costs {}.", format::list(&prices))),
        );
        text.extend(question.api_price.map(|api| {
            format!(
                " The API charges ${} per million prompt tokens and ${} per million output tokens.",
                format::price(api.input),
                format::price(api.output)
            )
        }));
        text
    }

    /// Names the best deployment in a sentence, with its cost and its fleet where those are known.
    pub fn summary(&self, dataset: &Dataset) -> String {
        let Some(best) = self.estimates.first() else {
            return match &self.measured {
                _ if self.are_all_broken() => "Every deployment has broken answers.".to_owned(),
                Some(plan) if plan.choices.is_empty() => plan.summary(dataset),
                _ if self.left_out.iter().all(|each| matches!(each.reason, Reason::Lacks(_))) => {
                    "The runs give no grounds for an estimate.".to_owned()
                }
                _ => "No deployment is safely within the limits.".to_owned(),
            };
        };
        let is_measured = best.basis == Basis::Measured;
        let number = if is_measured { format::number } else { format::rough };
        let mut text = format!(
            "Best: {} at {}{}, with {}{} tokens/s",
            dataset.deployment_label(best.choice.row),
            best.describe_load(dataset),
            // The rate could be taken for the whole fleet's.
            if best.choice.fleet.and(best.request_rate).is_some() { " per replica" } else { "" },
            if is_measured { "" } else { "an estimated " },
            number(best.choice.throughput)
        );
        text.extend(
            best.choice.output_per_gpu.map(|tokens| format!(" ({} per GPU)", number(tokens))),
        );
        text.extend(
            best.figure(Field::InputRate)
                .map(|inputs| format!(", or {} inputs/s,", number(inputs.value))),
        );
        if let Some(usd) = best.choice.usd_per_million_output_tokens {
            let counted = self.replies.counted_tokens();
            text += &format!(" for ${} per million {counted} tokens", number(usd));
            let has_output = self.replies != Replies::Encodings;
            text.extend(self.usd_per_million_tokens(best).filter(|_| has_output).map(|usd| {
                format!(", or ${} per million with prompt tokens counted", number(usd))
            }));
        }
        text.truncate(text.trim_end_matches(',').len());
        text.extend(
            best.choice.fleet.map(|fleet| format!(". The load takes {}", describe_fleet(fleet))),
        );
        text.extend(best.vagueness().map(|factor| {
            format!(". That is only what is safe to say, and it may serve {} times as much, so measure before you decide", format::fixed(factor, 0))
        }));
        text + "."
    }

    /// Names the deployments that the data cannot tell from the best, if there are any.
    pub fn tie(&self, dataset: &Dataset) -> Option<String> {
        let accelerator =
            |estimate: &Estimate| dataset.row(estimate.choice.row).text(Field::Accelerator);
        let (best, others) = self.estimates.split_first()?;
        // Another accelerator matters more to a buyer than another setting.
        let (alike, unlike): (Vec<_>, Vec<_>) =
            (others.iter().filter(|other| other.is_tied_for_best()))
                .partition(|other| accelerator(other) == accelerator(best));
        let names = Vec::from_iter(
            unlike
                .into_iter()
                .chain(alike)
                .map(|other| dataset.deployment_label(other.choice.row).to_owned()),
        );
        let subject = if names.len() == 1 { "that" } else { "those" };
        (!names.is_empty()).then(|| {
            format!(
                "It is a tie with {}. Within the 90% ranges, {subject} may do as well.",
                first_few(names)
            )
        })
    }

    /// Says how the best deployment's fleet was sized, if there is one.
    pub fn sizing(&self, question: &Question) -> Option<String> {
        let (best, demand) = (self.estimates.first()?, question.requirements.demand?);
        best.choice.fleet?;
        let method = match demand.unit {
            DemandUnit::RequestsPerSecond if best.allows_for_arrivals => {
                "The fleet allows for requests that arrive at random"
            }
            DemandUnit::RequestsPerSecond if best.request_rate.is_none() => {
                "The fleet is sized for a perfectly steady load. Measure with --rate to allow for random arrivals"
            }
            DemandUnit::RequestsPerSecond => "The fleet is sized from runs at a request rate",
            DemandUnit::OutputTokensPerSecond if self.replies == Replies::Encodings => {
                "These requests have no output, so the load is taken as input tokens/s, and as perfectly steady"
            }
            DemandUnit::OutputTokensPerSecond => {
                "The fleet is sized for a perfectly steady load. Give the load in requests/s to allow for random arrivals"
            }
            DemandUnit::Users => "Each user counts as having one request in flight at all times",
        };
        let headroom =
            if question.headroom.0 > 0.0 { question.headroom.to_string() } else { "no".to_owned() };
        Some(format!("{method}. It has {headroom} headroom for peaks."))
    }

    /// Compares the best deployment with the question's API, or says what that takes.
    pub fn against_api(&self, question: &Question) -> Option<String> {
        let (_, best) = (question.api_price?, self.estimates.first()?);
        if best.vagueness().is_some() {
            return Some("The estimate is too uncertain for a break-even with the API.".to_owned());
        }
        let Some(BreakEven {
            fleet_usd_per_month,
            api_usd_per_month,
            requests_per_second,
            utilisation,
        }) = self.break_even(question, best)
        else {
            return Some("A break-even with the API needs the accelerator's price, the GPU count and the workload's lengths.".to_owned());
        };
        let usd = |amount: f64| format!("${} a month", format::fixed(amount, 0));
        let fleet = if best.choice.fleet.is_some() { "the fleet" } else { "one replica" };
        let mut text = api_usd_per_month.map_or(String::new(), |api| {
            let cheaper = if api < fleet_usd_per_month { "the API" } else { fleet };
            format!("If that load is the average, the API costs {} and {fleet} {}, so {cheaper} is cheaper. ", usd(api), usd(fleet_usd_per_month))
        });
        text += &format!(
            "The break-even with the API is an average of {} requests/s, ",
            format::rough(requests_per_second)
        );
        Some(
            text + &match utilisation {
                ..=1.0 => format!(
                    "which is {} of what {fleet} can serve.",
                    format::rough_percent(utilisation)
                ),
                _ => format!(
                    "which is more than {fleet} can serve, so the API is cheaper at any load."
                ),
            },
        )
    }

    /// Names the best of the measured loads, where that is not the best estimate itself.
    pub fn best_measured(&self, dataset: &Dataset) -> Option<String> {
        let (plan, best) = (self.measured.as_ref()?, self.estimates.first()?);
        let Some(choice) = plan.choices.first() else {
            return Some("No measured run is within the limits.".to_owned());
        };
        (best.basis != Basis::Measured || best.choice.row != choice.row).then(|| {
            let (name, load) =
                (dataset.deployment_label(choice.row), dataset.row(choice.row).load());
            let per_gpu = choice
                .output_per_gpu
                .map(|tokens| format!(" ({} per GPU)", format::number(tokens)));
            let throughput = format::quantity(Field::OutputThroughput, choice.throughput);
            let cost = (choice.usd_per_million_output_tokens).map(|usd| {
                format!(
                    " for ${} per million {} tokens",
                    format::number(usd),
                    self.replies.counted_tokens()
                )
            });
            format!(
                "Of the measured runs alone, the best is {name} at {load}, with {throughput}{}{}.",
                per_gpu.unwrap_or_default(),
                cost.unwrap_or_default()
            )
        })
    }

    /// Returns a sentence for each thing that could make the best estimate the wrong choice.
    pub fn warnings(&self, dataset: &Dataset, question: &Question) -> Vec<String> {
        self.warnings_about(&self.as_plan(), dataset, question)
    }

    fn warnings_about(&self, plan: &Plan, dataset: &Dataset, question: &Question) -> Vec<String> {
        let mut doubts = plan.doubts_about_best(dataset, &question.requirements);
        // The runs of other workloads don't show where this one's sweep would have peaked.
        doubts.retain(|doubt| {
            self.measured.is_some() || !matches!(doubt, Caveat::UnfinishedRivals(_))
        });
        // An estimate's nearest run may be at quite another load.
        let is_measured = self.estimates.first().is_some_and(|best| best.basis == Basis::Measured);
        doubts.retain(|doubt| is_measured || !matches!(doubt, Caveat::FailedRepeat(_)));
        let mut warnings = word_caveats(dataset, doubts);
        warnings.extend(
            self.is_held_back_by_first_wave(dataset, question).then(|| FIRST_WAVE.to_owned()),
        );
        let has_own_limit = question.requirements.limits.iter().any(|limit| limit.field.is_score());
        warnings.extend(self.doubt_about_answers(dataset).filter(|_| !has_own_limit));
        warnings.extend(dataset.row(self.scenario).is_whole_mix().then(|| MIX.to_owned()));
        warnings.extend((self.outdated_rows > 0).then(|| {
            let rows = format::counted(self.outdated_rows, "run");
            format!("This leaves out {rows} from before a deployment's speed last changed.")
        }));
        warnings
    }

    /// Returns the warnings, and says where missing prices, GPU counts or capacities limit the
    /// ranking.
    pub fn caveats(&self, dataset: &Dataset, question: &Question) -> Vec<String> {
        let plan = self.as_plan();
        let gaps = plan.gaps(dataset, &question.requirements);
        [self.warnings_about(&plan, dataset, question), word_caveats(dataset, gaps)].concat()
    }
}

impl LeftOut {
    /// Says why the deployment is not ranked.
    pub fn describe(&self, dataset: &Dataset) -> String {
        match self.reason {
            Reason::Lacks(lack) => lack.describe(dataset),
            Reason::NoLoad => "No load is safely within all the limits at once.".to_owned(),
            Reason::BrokenAnswers => {
                dataset.damage(self.row).map(|damage| damage.describe(dataset)).unwrap_or_default()
            }
            Reason::Misses { limit, field, closest } if field.is_score() => format!(
                "{} is {}, which misses the limit of {}.",
                field.label(),
                format::figure(field, closest.value),
                format::exact(limit.value)
            ),
            Reason::Misses { limit, field, closest } => {
                let verdict = if limit.allows(closest.against(limit, Outlook::Hopeful)) {
                    "is too close to"
                } else {
                    "misses"
                };
                format!(
                    "At best, {} is {} {}, which {verdict} the limit of {}.",
                    field.label(),
                    closest.describe_range(),
                    field.unit().symbol(),
                    format::exact_quantity(limit.field, limit.value)
                )
            }
        }
    }
}
