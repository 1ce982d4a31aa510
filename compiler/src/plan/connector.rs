//! The crates that a program links beside the runtime.

use std::{collections::BTreeSet, fmt, str::FromStr};

use sparkql_runtime::store::Service;

use super::{Expr, Format, Op, Plan, Script, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Connector {
    Arrow,
    Parquet,
    Stores,
    Delta,
}

pub type Connectors = BTreeSet<Connector>;

impl Connector {
    pub const ALL: [Connector; 4] = [Connector::Arrow, Connector::Parquet, Connector::Stores, Connector::Delta];

    /// Its folder, its feature of the `sparkql` crate, and the end of its crate's name.
    pub fn name(self) -> &'static str {
        match self {
            Connector::Arrow => "arrow",
            Connector::Parquet => "parquet",
            Connector::Stores => "stores",
            Connector::Delta => "delta",
        }
    }
}

impl fmt::Display for Connector {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name())
    }
}

impl FromStr for Connector {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Connector::ALL.into_iter().find(|connector| connector.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| format!("the connectors are {}", Connector::ALL.map(Connector::name).join(", ")))
    }
}

impl Format {
    /// The connector that reads and writes it, unless the runtime does.
    pub fn connector(self) -> Option<Connector> {
        match self {
            Format::Csv | Format::Json | Format::Text => None,
            Format::Parquet => Some(Connector::Parquet),
            Format::Arrow => Some(Connector::Arrow),
            Format::Delta | Format::DeltaHistory | Format::DeltaDetail => Some(Connector::Delta),
        }
    }
}

impl Script {
    /// The connectors that the script's program links: those that its plan needs, and those in [`Script::with`].
    pub fn connectors(&self) -> Connectors {
        let mut connectors = self.with.clone();
        for statement in &self.statements {
            if let Target::Files(write) = &statement.target {
                connectors.extend(write.format.connector());
            }
            statement.query.plan.visit(&mut |plan| {
                if let Plan::Scan(scan) = plan {
                    connectors.extend(scan.source.format.connector());
                }
            });
        }
        if connectors.contains(&Connector::Delta) || self.names_a_store(&|_| None) {
            connectors.insert(Connector::Stores);
        }
        connectors
    }

    /// Whether a part of a path starts with a store's scheme. `value_of` gives the parameters that are known, by name.
    pub fn names_a_store<'a>(&self, value_of: &dyn Fn(&str) -> Option<&'a str>) -> bool {
        let mut found = false;
        let mut look_at = |options: &[(String, Expr)]| {
            let is_path = |name: &str| ["path", "badRecordsPath"].iter().any(|each| each.eq_ignore_ascii_case(name));
            for (_, path) in options.iter().filter(|(name, _)| is_path(name)) {
                path.visit(&mut |part| {
                    let text = match part.op {
                        Op::Parameter(at) => value_of(&self.parameters[at].name),
                        _ => part.as_str(),
                    };
                    found |= text.is_some_and(|text| Service::of(text).is_some() || text.starts_with("://"));
                });
            }
        };
        for statement in &self.statements {
            if let Target::Files(write) = &statement.target {
                look_at(&write.options);
            }
            statement.query.plan.visit(&mut |plan| {
                if let Plan::Scan(scan) = plan {
                    look_at(&scan.source.options);
                }
            });
        }
        found
    }
}
