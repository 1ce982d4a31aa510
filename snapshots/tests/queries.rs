use std::{
    io::{self, Read},
    thread,
};

use sparkql_runtime::{
    Context, Program, Settings,
    datetime::Zone,
    function::Prepare,
    output::{self, Screen},
};

include!(concat!(env!("OUT_DIR"), "/queries.rs"));

/// The table, the report and the error: all that a user would see.
fn run(program: &Program, settings: Settings) -> String {
    let (context, (mut reader, writer)) = (Context::new(settings), io::pipe().unwrap());
    let shown = thread::spawn(move || {
        let mut shown = String::new();
        reader.read_to_string(&mut shown).map(|_| shown).unwrap()
    });
    let table = output::table(program.columns.unwrap_or_default(), Screen::File, &Zone::prepare(program.zone).unwrap());
    let outcome = table
        .start(Box::new(writer))
        .and_then(|table| (program.run)(&context, &[], &table).and_then(|()| table.close()));
    let error = outcome.err().map(|error| format!("\nerror: {error}")).unwrap_or_default();
    format!("{}{}{error}", shown.join().unwrap(), context.report())
}

#[test]
fn queries_give_their_snapshots_however_the_work_is_split() {
    for &(name, compiled, program) in QUERIES {
        let ran = program.map(|program| {
            let whole = run(program, Settings { threads: 1, ..Settings::default() });
            assert_eq!(whole, run(program, Settings { threads: 3, piece_size: 40, ..Settings::default() }), "{name}");
            whole
        });
        insta::with_settings!({ snapshot_path => "../queries", prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(name, format!("{compiled}\n{}", ran.unwrap_or_default()));
        });
    }
}
