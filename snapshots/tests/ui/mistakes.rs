use sparkql::sparkql;

fn main() {
    let _ = sparkql!("SELECT nmae FROM VALUES ('ash') AS t(name)");
    let _ = sparkql!("SELECT count(*) FROM range(3)");
    let _ = sparkql!("SELECT id FROM range(3) WHERE id > :min", mni = 1);
    let _ = sparkql!("SELECT * FROM read_files(:path, format => 'csv')", path = "a.csv");
}
