//! The sizes that Fargate offers, and what a task of each costs.

use mudeck_model::text::count;

use crate::support::prelude::*;
use crate::support::prices;

const UNITS_IN_A_CPU: f64 = 1024.0;
const MB_IN_A_GB: i32 = 1024;

/// Each number of CPU units, with the least and the most GB that go with it, and their step.
const FARGATE: [(i32, i32, i32, usize); 7] = [
    (256, 1, 2, 1),
    (512, 1, 4, 1),
    (1024, 2, 8, 1),
    (2048, 4, 16, 1),
    (4096, 8, 30, 1),
    (8192, 16, 60, 4),
    (16384, 32, 120, 8),
];

/// CPU units and MB. Zero sets no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Size {
    pub cpu: i32,
    pub memory: i32,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub arm64: bool,
}

impl Size {
    /// The smallest of Fargate's sizes that holds this one. None if it is too large for them all.
    pub fn on_fargate(self) -> Option<Self> {
        let in_whole_gb = FARGATE.into_iter().flat_map(|(cpu, least, most, step)| {
            (least..=most).step_by(step).map(move |gb| (cpu, gb * MB_IN_A_GB))
        });
        let mut offered = std::iter::once((256, 512)).chain(in_whole_gb);
        let (cpu, memory) = offered.find(|(cpu, mb)| *cpu >= self.cpu && *mb >= self.memory)?;
        Some(Self { cpu, memory, ..self })
    }

    fn cpus(self) -> f64 {
        f64::from(self.cpu) / UNITS_IN_A_CPU
    }

    fn gigabytes(self) -> f64 {
        f64::from(self.memory) / f64::from(MB_IN_A_GB)
    }

    pub fn words(self) -> String {
        format!("{} vCPU, {} GB", self.cpus(), self.gigabytes())
    }

    /// For so many tasks of this size on Fargate.
    pub fn charges(self, tasks: u32, at: &Surroundings) -> [Charge; 2] {
        let processor = if self.arm64 { "Fargate-ARM" } else { "Fargate" };
        let charge = |usage: &str, each: f64, unit: &str| {
            let product = prices::product(at, "AmazonECS", "Compute");
            let what = format!("{} of {each} {unit}", count(tasks as usize, "task"));
            let product = product.with(prices::USAGE, format!("{processor}-{usage}"));
            product.times(each * f64::from(tasks), what)
        };
        [
            charge("vCPU-Hours:perCPU", self.cpus(), "vCPU"),
            charge("GB-Hours", self.gigabytes(), "GB"),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_gets_the_smallest_size_that_fargate_offers_for_it() {
        let fitted = |(cpu, memory)| {
            Size { cpu, memory, arm64: false }.on_fargate().map(|it| (it.cpu, it.memory))
        };
        assert_eq!(fitted((0, 0)), Some((256, 512)));
        assert_eq!(fitted((256, 513)), Some((256, 1024)));
        assert_eq!(fitted((768, 1536)), Some((1024, 2048)));
        assert_eq!(fitted((256, 5000)), Some((1024, 5120)));
        assert_eq!(fitted((8192, 17_000)), Some((8192, 20_480)));
        assert_eq!([(16_385, 0), (256, 122_881)].map(fitted), [None; 2]);
    }
}
