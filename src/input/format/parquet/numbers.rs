//! What a column's numbers stand for.

use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::schema::types::ColumnDescriptor;

/// How to read a whole number.
#[derive(Clone, Copy)]
pub enum Meaning {
    Signed,
    /// In this many bits.
    Unsigned(u32),
    /// With this many digits after the point.
    Decimal(u32),
    Uuid,
    /// Days since 1970.
    Date,
    /// The time since 1970, in this many parts of a second.
    Moment(i64),
    /// The time since midnight, likewise.
    Clock(i64),
}

impl Meaning {
    pub fn of(column: &ColumnDescriptor) -> Meaning {
        let per_second = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1000,
            TimeUnit::MICROS => 1_000_000,
            TimeUnit::NANOS => 1_000_000_000,
        };
        // Old writers give only the converted type, and new types have none.
        match (column.converted_type(), column.logical_type_ref(), column.physical_type()) {
            (_, Some(LogicalType::Timestamp(time)), _) => Meaning::Moment(per_second(&time.unit)),
            (_, Some(LogicalType::Time(time)), _) => Meaning::Clock(per_second(&time.unit)),
            (_, Some(LogicalType::Uuid), _) => Meaning::Uuid,
            (ConvertedType::TIMESTAMP_MILLIS, ..) => Meaning::Moment(1000),
            (ConvertedType::TIMESTAMP_MICROS, ..) => Meaning::Moment(1_000_000),
            (ConvertedType::DATE, ..) => Meaning::Date,
            (ConvertedType::UINT_32, ..) => Meaning::Unsigned(32),
            (ConvertedType::UINT_64, ..) => Meaning::Unsigned(64),
            (ConvertedType::DECIMAL, ..) => Meaning::Decimal(column.type_scale().clamp(0, 38) as u32),
            (.., Type::INT96) => Meaning::Moment(1),
            (.., Type::FIXED_LEN_BYTE_ARRAY) => Meaning::Unsigned(128),
            _ => Meaning::Signed,
        }
    }

    /// The number in these big-endian bytes. A decimal is in two's complement, at any length.
    pub fn number_in(self, bytes: &[u8]) -> i128 {
        let is_negative =
            matches!(self, Meaning::Decimal(_)) && bytes.first().is_some_and(|&byte| byte >= 0x80);
        bytes.iter().fold(if is_negative { -1 } else { 0 }, |number, &byte| number << 8 | i128::from(byte))
    }

    /// The number as a CSV file would have it.
    pub fn spell(self, number: i128) -> String {
        match self {
            Meaning::Signed => number.to_string(),
            Meaning::Moment(per_second) => {
                jiff::Timestamp::from_second((number as i64).div_euclid(per_second))
                    .map_or(String::new(), |moment| moment.to_string())
            }
            Meaning::Unsigned(bits) => (number as u128 & u128::MAX >> (128 - bits)).to_string(),
            Meaning::Decimal(scale) => {
                let (sign, size) = (if number < 0 { "-" } else { "" }, number.unsigned_abs());
                match (size / 10_u128.pow(scale), size % 10_u128.pow(scale)) {
                    (whole, 0) => format!("{sign}{whole}"),
                    (whole, part) => format!("{sign}{whole}.{part:0digits$}", digits = scale as usize),
                }
            }
            Meaning::Uuid => {
                let hex = format!("{number:032x}");
                [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-")
            }
            Meaning::Date => jiff::Timestamp::from_second(number as i64 * 86_400)
                .map_or(String::new(), |day| day.strftime("%F").to_string()),
            Meaning::Clock(per_second) => {
                let second = number / i128::from(per_second);
                format!("{:02}:{:02}:{:02}", second / 3600, second / 60 % 60, second % 60)
            }
        }
    }
}

/// A float with a mantissa of `bits` bits, as text. One too large to be an exact whole number gets an exponent,
/// by which an id is known to have lost digits.
pub fn float(number: Option<f64>, bits: u32) -> String {
    match number {
        Some(number) if number.abs() < (1_u64 << bits) as f64 => format!("{number:?}"),
        Some(number) if number.is_finite() => format!("{number:e}").replace('e', "e+"),
        _ => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use parquet::schema::parser::parse_message_type;
    use parquet::schema::types::SchemaDescriptor;

    use super::*;

    #[test]
    fn numbers_are_spelled_as_their_types_say() {
        for (kind, number, spelled) in [
            ("int64 a", -5, "-5"),
            ("int64 a (UINT_64)", -1, "18446744073709551615"),
            ("int32 a (INTEGER(32,false))", -1, "4294967295"),
            (
                "fixed_len_byte_array(16) a (DECIMAL(38,9))",
                1_590_000_004_194_304_001_000_000_000,
                "1590000004194304001",
            ),
            ("int32 a (DECIMAL(9,2))", 1205, "12.05"),
            ("int32 a (DECIMAL(9,2))", -50, "-0.50"),
            ("int32 a (DECIMAL(9,2))", -300, "-3"),
            ("fixed_len_byte_array(16) a (UUID)", -2, "ffffffff-ffff-ffff-ffff-fffffffffffe"),
            ("int32 a (DATE)", 19_000, "2022-01-08"),
            ("int64 a (TIME(MICROS,false))", 3_723_000_001, "01:02:03"),
        ] {
            let schema = parse_message_type(&format!("message m {{ required {kind}; }}")).unwrap();
            assert_eq!(Meaning::of(&SchemaDescriptor::new(schema.into()).column(0)).spell(number), spelled);
        }
    }

    #[test]
    fn a_decimal_keeps_its_sign_in_any_number_of_bytes() {
        for length in [2, 4, 9, 16] {
            for number in [-125_i128, 0, 205] {
                assert_eq!(Meaning::Decimal(2).number_in(&number.to_be_bytes()[16 - length..]), number);
            }
        }
        assert_eq!(Meaning::Unsigned(128).number_in(&[0xFF, 0x83]), 0xFF83);
    }
}
