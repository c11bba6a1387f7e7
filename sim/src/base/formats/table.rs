//! CSV files as people save them: any of three separators, a title above the header, empty rows,
//! headings in any case, decimal commas.

use std::fmt;

use csv::{ReaderBuilder, StringRecord, Trim};

use crate::base::diagnostic::suggest;
use crate::{Diagnostic, Source};

/// How far down the header may be.
const HEADER_ROWS: usize = 20;

/// The rows below a header.
pub(crate) struct Table<'s> {
    source: &'s Source,
    header: StringRecord,
    rows: Vec<StringRecord>,
    separator: u8,
}

impl<'s> Table<'s> {
    /// Reads the table whose header is the first row with a column called `heading`.
    pub(crate) fn read(source: &'s Source, heading: &str) -> Result<Self, Diagnostic> {
        let has_heading = |row: &StringRecord| row.iter().any(|c| same_heading(c, heading));
        Self::read_with(source, has_heading).unwrap_or_else(|| {
            let first = source.text().lines().find(|line| !line.trim().is_empty());
            let message = format!("there is no column called `{heading}`");
            Err(source
                .error_in(first.unwrap_or(source.text()), message)
                .help(format!("start the file with a header row that names `{heading}`")))
        })
    }

    /// Reads the table below the first row that `is_header`, if there is such a row.
    pub(crate) fn read_with(
        source: &'s Source,
        is_header: impl Fn(&StringRecord) -> bool,
    ) -> Option<Result<Self, Diagnostic>> {
        // The widest header wins. With one column the last wins, which leaves commas in the cells.
        let candidates = [b',', b'\t', b';'].into_iter().filter_map(|separator| {
            let mut rows = records(source, separator);
            let header = rows.by_ref().take(HEADER_ROWS).find(&is_header)?;
            Some((separator, header, rows))
        });
        let (separator, header, rows) = candidates.max_by_key(|(_, header, _)| header.len())?;
        let table = Self { source, header, rows: rows.collect(), separator };
        Some(table.check_rows().map(|()| table))
    }

    /// Reads a table that has no header, as if it had empty headings.
    pub(crate) fn read_bare(source: &'s Source) -> Result<Self, Diagnostic> {
        let width = |separator| records(source, separator).next().map_or(0, |row| row.len());
        let separator = [b',', b'\t', b';'].into_iter().max_by_key(|&s| width(s)).unwrap_or(b',');
        let header = std::iter::repeat_n("", width(separator)).collect();
        let table = Self { source, header, rows: records(source, separator).collect(), separator };
        table.check_rows().map(|()| table)
    }

    fn check_rows(&self) -> Result<(), Diagnostic> {
        let is_total = |cell: &str| {
            let cell = cell.trim_end_matches(':');
            ["total", "totals", "sum", "grand total"].iter().any(|s| cell.eq_ignore_ascii_case(s))
        };
        for (index, heading) in self.header.iter().enumerate() {
            if !heading.is_empty() && self.find(heading) != Some(index) {
                let message = format!("two columns are called `{heading}`");
                return Err(self.error_at(&self.header, message).help("rename or remove one"));
            }
        }
        for row in &self.rows {
            if row.iter().skip(self.header.len()).any(|cell| !cell.is_empty()) {
                return Err(self.error_at(row, "this row has more cells than the header").help(
                    "quote any cell that holds a separator, and write decimals with a point",
                ));
            }
            if row.iter().any(|cell| cell.contains('\n')) && row.len() < self.header.len() {
                return Err(self.error_at(row, "a quote is left open").help("close or remove it"));
            }
        }
        match self.rows.last().filter(|row| row.iter().any(is_total)) {
            Some(row) => Err(self.error_at(row, "this row looks like a total").help("remove it")),
            None => Ok(()),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn headings(&self) -> impl Iterator<Item = &str> {
        self.header.iter()
    }

    /// The position of the column called `heading`.
    pub(crate) fn find(&self, heading: &str) -> Option<usize> {
        self.headings().position(|other| same_heading(other, heading))
    }

    /// Like [`find`](Self::find), for a column that must be there.
    pub(crate) fn column(&self, heading: &str) -> Result<usize, Diagnostic> {
        self.find(heading).ok_or_else(|| {
            self.error_at(&self.header, format!("there is no column called `{heading}`"))
                .help(format!("add it, or rename one: {}", suggest(heading, self.headings())))
        })
    }

    pub(crate) fn cell(&self, row: usize, column: usize) -> &str {
        self.rows[row].get(column).unwrap_or("")
    }

    /// Every cell of a column as a quantity, such as `Seconds`; cells may carry units.
    pub(crate) fn parse<T>(&self, column: usize) -> Result<Vec<T>, Diagnostic>
    where
        T: std::str::FromStr<Err: fmt::Display>,
    {
        let cells = || (0..self.len()).map(|row| self.cell(row, column));
        let has_points = cells().any(|cell| cell.contains('.'));
        let by_convention = self.separator == b';' && self.header.len() > 1;
        let decimal_commas = !has_points
            && (by_convention || cells().any(|cell| cell.contains(',') && !may_be_thousands(cell)));
        let heading = match &self.header[column] {
            "" => format!("column {}", column + 1),
            heading => heading.to_owned(),
        };
        let parse = |(row, cell): (usize, &str)| {
            if cell.is_empty() {
                let message = format!("`{heading}` is empty in this row");
                return Err(self.error(row, message).help("fill it in, or remove the row"));
            }
            if cell.contains(',') && !decimal_commas {
                let message = format!("the comma in `{cell}` may mark decimals or thousands");
                return Err(self.error(row, message).help("write decimals with a point only"));
            }
            let parsed = cell.replace(',', ".").parse();
            parsed.map_err(|cause| self.error(row, format!("`{heading}`: {cause}")).split_help())
        };
        cells().enumerate().map(parse).collect()
    }

    /// A fault in a row.
    pub(crate) fn error(&self, row: usize, message: impl fmt::Display) -> Diagnostic {
        self.error_at(&self.rows[row], message)
    }

    fn error_at(&self, row: &StringRecord, message: impl fmt::Display) -> Diagnostic {
        let start = row.position().map_or(0, |position| position.byte() as usize);
        let rest = self.source.text()[start..].trim_start_matches(['\r', '\n']);
        self.source.error_in(rest.lines().next().unwrap_or(rest), message)
    }
}

/// Whether two headings differ at most as `Due In` and `due_in` do.
pub(crate) fn same_heading(a: &str, b: &str) -> bool {
    let letters =
        |text| str::chars(text).filter(|&c| !" _-".contains(c)).flat_map(char::to_lowercase);
    letters(a).eq(letters(b))
}

/// The rows that are not empty. With ragged rows allowed, reading text cannot fail.
fn records(source: &Source, separator: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).trim(Trim::All).delimiter(separator);
    let rows = builder.from_reader(source.text().as_bytes()).into_records().flatten();
    rows.filter(|row| !row.as_slice().is_empty())
}

fn may_be_thousands(cell: &str) -> bool {
    cell.split_once(',').is_some_and(|(whole, rest)| {
        let digits = rest.chars().take_while(char::is_ascii_digit).count();
        (1..=3).contains(&whole.len()) && !whole.starts_with('0') && digits == 3
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::formats::units::Seconds;

    fn seconds(text: &str) -> Result<Vec<f64>, String> {
        let source = Source::new("t.csv", text);
        let column = Table::read(&source, "seconds").and_then(|t| t.parse(t.column("seconds")?));
        Ok(column.map_err(|e| e.to_string())?.into_iter().map(|Seconds(s)| s).collect())
    }

    #[test]
    fn files_as_people_save_them_read_alike() {
        for text in [
            "task,seconds\na,1.5\nb,2.125\n",
            "\u{feff}Seconds,Task\r\n1.5,a\r\n\r\n,\r\n2.125,b",
            "Run of May, in seconds\n\ntask;seconds\na;1,5\nb;2,125\n",
            "sep=;\ntask;SECONDS;\na; 1.5 ;\nb;2.125;\n",
            "task\tseconds\na\t1,5\nb\t2,125\n",
            "seconds\n1,5\n2,125\n",
            "task,seconds\n\"a,1\",\"1,5\"\nb,2125ms\n",
        ] {
            assert_eq!(seconds(text), Ok(vec![1.5, 2.125]), "{text}");
        }
    }

    #[test]
    fn doubtful_files_are_refused_at_the_line() {
        for (text, start) in [
            ("1.5\n2\n", "t.csv:1:1: there is no column called `seconds`"),
            ("", "t.csv:1:1: there is no column"),
            ("seconds\n7\n1,250\n", "t.csv:3:1: the comma in `1,250`"),
            ("task,seconds\r\na,1\r\n\r\nb,1,5\r\n", "t.csv:4:1: this row has more cells"),
            ("task,seconds\na,-1\n", "t.csv:2:1: `seconds`: a time cannot be negative"),
            ("task,seconds\na,NaN\n", "t.csv:2:1: `seconds`: `NaN` is not a time"),
            ("task,seconds\na,\n", "t.csv:2:1: `seconds` is empty"),
            ("task,seconds\na,1\nTotal,1\n", "t.csv:3:1: this row looks like a total"),
            ("seconds,Seconds\n1,2\n", "t.csv:1:1: two columns"),
            ("task,seconds\n\"a,1\nb,2\n", "t.csv:2:1: a quote is left open"),
        ] {
            let message = seconds(text).unwrap_err();
            assert!(message.starts_with(start), "{text:?}: {message}");
        }
    }
}
