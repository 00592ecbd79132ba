//! A GPU as NVML or an exporter describes it, and the user's ways to name one.

use std::str::FromStr;

use servescope_results::model::table::group_by;
use servescope_results::{Field, Record};

#[derive(Clone, Debug, Default)]
pub struct Gpu {
    pub index: Option<u32>,
    pub uuid: String,
    pub name: Option<String>,
    pub driver: Option<String>,
    /// An exporter's, such as the pod that uses it.
    pub labels: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum GpuId {
    Index(u32),
    /// Its beginning is enough.
    Uuid(String),
    /// The value may end in `*`, since a pod's name ends in random letters.
    Label(String, String),
}

impl FromStr for GpuId {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match (text.trim().parse(), text.split_once('=')) {
            (Ok(index), _) => Ok(Self::Index(index)),
            (_, Some((label, value))) if !value.is_empty() => {
                Ok(Self::Label(label.into(), value.into()))
            }
            _ if text.starts_with("GPU-") => Ok(Self::Uuid(text.into())),
            _ => {
                Err("write an index as nvidia-smi shows it, a UUID, or a label such as pod=vllm-0")
            }
        }
    }
}

impl GpuId {
    pub fn names(&self, gpu: &Gpu) -> bool {
        match self {
            Self::Index(index) => gpu.index == Some(*index),
            Self::Uuid(uuid) => gpu.uuid.starts_with(uuid),
            Self::Label(name, value) => gpu.labels.iter().any(|(label, label_value)| {
                let is_match = match value.strip_suffix('*') {
                    Some(beginning) => label_value.starts_with(beginning),
                    None => label_value == value,
                };
                label.eq_ignore_ascii_case(name) && is_match
            }),
        }
    }
}

pub fn columns(gpus: &[&Gpu]) -> Record {
    let distinct = |of: fn(&Gpu) -> Option<&str>| {
        let alike = group_by(gpus.iter().filter_map(|gpu| of(gpu)), |&text| text);
        Vec::from_iter(alike.iter().map(|same| same[0])).join(" + ")
    };
    let filled = |text: String| Some(text).filter(|text| !text.is_empty());
    Record::default()
        .with(Field::GpusObserved, (!gpus.is_empty()).then_some(gpus.len()))
        .with(Field::GpuName, filled(distinct(|gpu| gpu.name.as_deref())))
        .with(Field::GpuDriver, filled(distinct(|gpu| gpu.driver.as_deref())))
}
