use super::*;
use crate::testing::{check, damage};

fn rules(options: &[(&str, &str)]) -> Rules {
    Rules::new(&Options::new(options), Zone::UTC, Origin::File).unwrap()
}

#[test]
fn grouping_marks_stand_between_groups_of_three() {
    let (english, german) = (rules(&[]), rules(&[("locale", "de-DE")]));
    assert_eq!(english.read(" -1,234,567.5 ", Type::Decimal(9, 2)), Ok(Value::I128(-123_456_750)));
    assert_eq!(german.read("1.234,5", Type::Double), Ok(Value::F64(1234.5)));
    assert_eq!(rules(&[("locale", "fr")]).read("1\u{202f}234,5", Type::Float), Ok(Value::F32(1234.5)));
    for text in ["1,5", "0,125", "12,34,567", "1234,567", "1.234,56", ",123", "1,2345", "1 234"] {
        assert_eq!(english.read(text, Type::Double).unwrap_err().flaw, Flaw::Marks, "{text}");
    }
    assert_eq!(german.read("2.5", Type::Double).unwrap_err().flaw, Flaw::Marks);
    assert_eq!(english.read("128", Type::TinyInt).unwrap_err().to_string(), "out of range for TINYINT");
}

#[test]
fn a_date_is_read_only_if_it_can_mean_one_day() {
    let rules = rules(&[]);
    for text in ["2024-03-05", "2024/3/05", "5 Mar 2024", "05-MAR-2024", "March 5, 2024", "2024/03/05 10:11"] {
        assert_eq!(rules.date(text), Ok(19_787), "{text}");
    }
    for text in ["05/03/2024", "45123", "2024", "2024-03-05 or so", "5 Mar 24", "30 Feb 2024", "12345-01-01"] {
        assert!(rules.date(text).is_err(), "{text}");
    }
    assert_eq!(rules.timestamp("1 Jan 1970 00:00:01"), Ok(1_000_000));
}

#[test]
fn inference_loses_no_digit_and_invents_no_date() {
    let rules = rules(&[]);
    let infer =
        |texts: &str| rules.type_of(texts.split(';').map(|text| rules.guess(text)).fold(Guess::Nothing, Guess::merge));
    for texts in ["01234", "12D", "12:30", "2024-03", "9007199254740993;0.5", "0.12345678901234567890", "1e400"] {
        assert_eq!(infer(texts), Type::String, "{texts}");
    }
    assert_eq!(infer("0;3000000000;0.5;NaN;1.000000000000000056e-01"), Type::Double);
    assert_eq!(infer(" 7;12345678901234567890123"), Type::Decimal(23, 0));
    assert_eq!(infer("2024-03-05;2024-03-05 10:11"), Type::Timestamp);
}

#[test]
fn an_inferred_type_reads_its_texts() {
    let samples = ["-12", "3000000000", "9300000000000000000", "1,234.5", "1e3", "true", "2024-03-05 06:07:08.9Z"];
    let all = [rules(&[]), rules(&[("locale", "de")]), rules(&[("locale", "en")])];
    check(5000, |rng| {
        let rules = &all[rng.usize(..all.len())];
        let texts = [(); 2].map(|()| {
            let mut text = samples[rng.usize(..samples.len())].as_bytes().to_vec();
            damage(rng, &mut text, b"0019,.-+e :");
            String::from_utf8(text).unwrap()
        });
        let ty = rules.type_of(rules.guess(&texts[0]).merge(rules.guess(&texts[1])));
        assert!(texts.iter().all(|text| rules.read(text, ty).is_ok()), "{texts:?} as {ty}");
    });
}
