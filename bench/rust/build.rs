fn main() -> Result<(), sparkql::build::Error> {
    sparkql::build::compile_dir("queries")
}
