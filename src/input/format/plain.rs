//! JSON of no known platform. Each object is read like a table's row, and its text is taken as it
//! is.

use super::columns::{self, ByRole, Columns, Role};
use super::named;
use crate::input::emit::Emitter;
use crate::input::json::{Kind, Value, scan_object};
use crate::input::options::Rules;

/// How many lists of field names are remembered with their columns.
const SHAPES: usize = 8;

/// Reads the plain records of one chunk.
#[derive(Default)]
pub struct Plain<'a> {
    names: Vec<&'a str>,
    values: Vec<Value<'a>>,
    shapes: Vec<(Vec<&'a str>, Columns)>,
    scratch: Vec<String>,
}

impl<'a> Plain<'a> {
    /// Emits `object` and returns true, if it has a text.
    pub fn read(&mut self, object: Value<'a>, out: &mut Emitter<'_>) -> bool {
        let shape = self.scan(object, out.rules);
        let columns = &self.shapes[shape].1;
        let is_text = |at: usize| !matches!(self.values[at].kind, Kind::Object | Kind::Array);
        if !columns.place(Role::Text).is_some_and(is_text) {
            return false;
        }
        self.scratch.resize(self.scratch.len().max(columns.0.len()), String::new());
        let mut row = ByRole::default();
        for (&(role, at), scratch) in columns.0.iter().zip(&mut self.scratch) {
            row[role] = match self.values[at] {
                Value { kind: Kind::True, raw } => raw,
                // MongoDB exports `{"$numberLong": "1"}`, and that or a string in `{"$date": ...}`.
                wrapped @ Value { kind: Kind::Object, .. } => {
                    let inner = wrapped.get("$date").or_else(|| wrapped);
                    inner.get("$numberLong").or_else(|| inner).text_in(scratch)
                }
                value => value.text_in(scratch),
            };
        }
        named::set_extra(object, Value::default(), out);
        columns::emit(&row, None, false, out);
        true
    }

    /// The field of `object` that plays `role`.
    pub fn field(&mut self, object: Value<'a>, role: Role, rules: &Rules) -> Value<'a> {
        let shape = self.scan(object, rules);
        self.shapes[shape].1.place(role).map(|at| self.values[at]).unwrap_or_default()
    }

    /// Lists the fields of `object`, and returns the place of their shape.
    fn scan(&mut self, object: Value<'a>, rules: &Rules) -> usize {
        self.names.clear();
        self.values.clear();
        scan_object(object.raw, |name, value| {
            self.names.push(name);
            self.values.push(value);
        });
        let flat = self.names.len();
        // A field that the user names may be nested, or have escapes in its name. Its value is
        // appended to the others.
        let is_deep = |name: &str| name.contains('.') || !name.is_ascii();
        let deep = || columns::chosen(&rules.given).filter(|(.., name)| is_deep(name));
        self.values.extend(deep().map(|(.., name)| object.named(name)));
        self.shapes.iter().position(|(names, _)| *names == self.names).unwrap_or_else(|| {
            let mut columns = Columns::find(&self.names, &rules.given);
            deep().zip(flat..).for_each(|((role, ..), at)| columns.set(role, Some(at)));
            self.shapes.truncate(SHAPES - 1);
            self.shapes.insert(0, (self.names.clone(), columns));
            0
        })
    }
}
