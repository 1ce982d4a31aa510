//! `tpch-data FOLDER SCALE`

use std::{
    fs::{self, File},
    io::{BufWriter, Write},
    path::Path,
};

use tpchgen::{csv::*, generators::*, q_and_a::queries::query};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, folder, scale] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("give a folder and a scale".into());
    };
    let (folder, scale) = (Path::new(folder), scale.parse()?);
    fs::create_dir_all(folder)?;
    macro_rules! tables {
        ($($name:literal: $generator:ident as $csv:ident),*) => {$(
            let mut out = BufWriter::new(File::create(folder.join(concat!($name, ".csv")))?);
            writeln!(out, "{}", $csv::header())?;
            $generator::new(scale, 1, 1).iter().try_for_each(|row| writeln!(out, "{}", $csv::new(row)))?;
            out.flush()?;
        )*};
    }
    tables! {
        "nation": NationGenerator as NationCsv, "region": RegionGenerator as RegionCsv, "part": PartGenerator as PartCsv,
        "supplier": SupplierGenerator as SupplierCsv, "partsupp": PartSuppGenerator as PartSuppCsv,
        "customer": CustomerGenerator as CustomerCsv, "orders": OrderGenerator as OrderCsv,
        "lineitem": LineItemGenerator as LineItemCsv
    }
    for number in 1..=22 {
        fs::write(folder.join(format!("{number}.template")), query(number).unwrap_or_default())?;
    }
    Ok(())
}
