//! CSV files as people save them: any of four separators, a title above the header, empty rows,
//! headings in any case, decimal commas.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use csv::{Reader, ReaderBuilder, StringRecord};

use crate::base::diagnostic::suggest;
use crate::{Diagnostic, Source};

/// How far down the header may be.
pub(crate) const HEADER_ROWS: usize = 20;
/// With one column the last wins, which leaves commas in the cells.
const SEPARATORS: [u8; 4] = *b"|,\t;";

/// The rows below a header.
pub(crate) struct Table<'s> {
    source: &'s Source,
    header: StringRecord,
    /// Where the header is in the source.
    header_byte: usize,
    /// The cells of all rows, end to end: a million rows then need no million allocations.
    cells: StringRecord,
    /// Each row's place in the source, and its cells.
    rows: Vec<(usize, Range<usize>)>,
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
        let table = Self::unchecked(source, |row, _| is_header(row))?;
        Some(table.check().map(|()| table))
    }

    /// Like [`read_with`](Self::read_with) before its checks. `is_header` sees the next row too.
    pub(crate) fn unchecked(
        source: &'s Source,
        is_header: impl Fn(&StringRecord, Option<&StringRecord>) -> bool,
    ) -> Option<Self> {
        let candidates = SEPARATORS.into_iter().filter_map(|separator| {
            let mut top: Vec<_> = records(source, separator).take(HEADER_ROWS + 1).collect();
            let found = (0..top.len().min(HEADER_ROWS))
                .find(|&row| is_header(&top[row], top.get(row + 1)))?;
            Some((separator, top.swap_remove(found)))
        });
        let (separator, header) = candidates.max_by_key(|(_, header)| header.len())?;
        let byte = start_of(&header);
        let mut table = Self::new(source, byte, &header);
        table.fill(separator, byte + 1);
        Some(table)
    }

    /// Reads a table that has no header, as if it had empty headings.
    pub(crate) fn read_bare(source: &'s Source) -> Result<Self, Diagnostic> {
        let width = |separator| records(source, separator).next().map_or(0, |row| row.len());
        let separator = SEPARATORS.into_iter().max_by_key(|&s| width(s)).unwrap_or(b',');
        let mut table = Self::new(source, 0, std::iter::repeat_n("", width(separator)));
        table.fill(separator, 0);
        table.check().map(|()| table)
    }

    /// A table with no rows yet, whose header is at `header_byte` of the source.
    pub(crate) fn new<'h>(
        source: &'s Source,
        header_byte: usize,
        headings: impl IntoIterator<Item = &'h str>,
    ) -> Self {
        let header = headings.into_iter().map(str::trim).collect();
        Self { source, header, header_byte, cells: StringRecord::new(), rows: vec![], separator: 0 }
    }

    /// Adds the row at `byte` of the source, unless it is empty.
    pub(crate) fn push<'c>(&mut self, byte: usize, cells: impl IntoIterator<Item = &'c str>) {
        let (first, length) = (self.cells.len(), self.cells.as_slice().len());
        cells.into_iter().for_each(|cell| self.cells.push_field(cell.trim()));
        if self.cells.as_slice().len() > length {
            self.rows.push((byte, first..self.cells.len()));
        } else {
            self.cells.truncate(first);
        }
    }

    fn fill(&mut self, separator: u8, from_byte: usize) {
        self.separator = separator;
        let (mut reader, mut row) = (reader(self.source, separator), StringRecord::new());
        while reader.read_record(&mut row).unwrap_or(false) {
            if start_of(&row) >= from_byte {
                self.push(start_of(&row), &row);
            }
        }
    }

    fn check(&self) -> Result<(), Diagnostic> {
        self.check_shape()?;
        let is_total = |cell: &str| {
            let cell = cell.trim_end_matches(':');
            ["total", "totals", "sum", "grand total"].iter().any(|s| cell.eq_ignore_ascii_case(s))
        };
        match self.len().checked_sub(1).filter(|&last| self.row(last).any(is_total)) {
            Some(last) => Err(self.error(last, "this row looks like a total").help("remove it")),
            None => Ok(()),
        }
    }

    /// Refuses repeated headings, rows that are too long, and open quotes.
    pub(crate) fn check_shape(&self) -> Result<(), Diagnostic> {
        for (index, heading) in self.header.iter().enumerate() {
            if !heading.is_empty() && self.find(heading) != Some(index) {
                let message = format!("two columns are called `{heading}`");
                return Err(self.header_error(message).help("rename or remove one"));
            }
        }
        for (row, (_, cells)) in self.rows.iter().enumerate() {
            let width = self.header.len();
            if cells.len() > width && self.row(row).skip(width).any(|cell| !cell.is_empty()) {
                return Err(self.error(row, "this row has more cells than the header").help(
                    "quote any cell that holds a separator, and write decimals with a point",
                ));
            }
            if cells.len() < width && self.row(row).any(|cell| cell.contains('\n')) {
                return Err(self.error(row, "a quote is left open").help("close or remove it"));
            }
        }
        Ok(())
    }

    pub(crate) fn source(&self) -> &'s Source {
        self.source
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn headings(&self) -> impl Iterator<Item = &str> {
        self.header.iter()
    }

    /// What messages call a column: its heading, or else its number.
    pub(crate) fn title(&self, column: usize) -> String {
        match &self.header[column] {
            "" => format!("column {}", column + 1),
            heading => heading.to_owned(),
        }
    }

    /// The position of the column called `heading`.
    pub(crate) fn find(&self, heading: &str) -> Option<usize> {
        self.headings().position(|other| same_heading(other, heading))
    }

    /// Like [`find`](Self::find), for a column that must be there.
    pub(crate) fn column(&self, heading: &str) -> Result<usize, Diagnostic> {
        self.find(heading).ok_or_else(|| {
            self.header_error(format!("there is no column called `{heading}`"))
                .help(format!("add it, or rename one: {}", suggest(heading, self.headings())))
        })
    }

    pub(crate) fn cell(&self, row: usize, column: usize) -> &str {
        self.rows[row].1.clone().nth(column).map_or("", |cell| &self.cells[cell])
    }

    pub(crate) fn row(&self, row: usize) -> impl Iterator<Item = &str> {
        self.rows[row].1.clone().map(|cell| &self.cells[cell])
    }

    /// The line on which a row begins, as the source has it.
    pub(crate) fn line(&self, row: usize) -> &'s str {
        self.source.text()[self.rows[row].0..].lines().next().unwrap_or_default()
    }

    /// The cells of a column, from the top.
    pub(crate) fn cells(&self, column: usize) -> impl Iterator<Item = &str> {
        (0..self.len()).map(move |row| self.cell(row, column))
    }

    /// Gives the cell of a column in any row, with a point for a decimal comma.
    pub(crate) fn with_points<'t>(
        &'t self,
        column: usize,
    ) -> impl Fn(usize) -> Result<Cow<'t, str>, Diagnostic> {
        let has_points = self.cells(column).any(|cell| cell.contains('.'));
        let by_convention = self.separator == b';' && self.header.len() > 1;
        let is_decimal = |cell: &str| cell.contains(',') && !may_be_thousands(cell);
        let decimal_commas = !has_points && (by_convention || self.cells(column).any(is_decimal));
        move |row| match self.cell(row, column) {
            cell if !cell.contains(',') => Ok(cell.into()),
            cell if decimal_commas => Ok(cell.replace(',', ".").into()),
            cell if may_be_thousands(cell) && cell.rfind('.') > cell.rfind(',') => {
                Ok(cell.replace(',', "").into())
            }
            cell => {
                let message = format!("the comma in `{cell}` may mark decimals or thousands");
                Err(self.error(row, message).help("write decimals with a point only"))
            }
        }
    }

    /// A cell such as `1.250` in a file with semicolons, where a point may group thousands.
    pub(crate) fn doubtful_point(&self, column: usize) -> Option<&str> {
        let pointed = || self.cells(column).filter(|cell| cell.contains('.'));
        let is_doubtful = self.separator == b';'
            && self.header.len() > 1
            && pointed().all(|cell| may_be_thousands(&cell.replace('.', ",")));
        pointed().next().filter(|_| is_doubtful)
    }

    /// Every cell of a column as a quantity, such as `Seconds`; cells may carry units.
    pub(crate) fn parse<T>(&self, column: usize) -> Result<Vec<T>, Diagnostic>
    where
        T: std::str::FromStr<Err: fmt::Display>,
    {
        let (heading, cell) = (self.title(column), self.with_points(column));
        let parse = |row| match &*cell(row)? {
            "" => Err(self
                .error(row, format!("`{heading}` is empty in this row"))
                .help("fill it in, or remove the row")),
            cell => cell
                .parse()
                .map_err(|cause| self.error(row, format!("`{heading}`: {cause}")).split_help()),
        };
        (0..self.len()).map(parse).collect()
    }

    /// A fault in a row.
    pub(crate) fn error(&self, row: usize, message: impl fmt::Display) -> Diagnostic {
        self.error_at(self.rows[row].0, message)
    }

    pub(crate) fn header_error(&self, message: impl fmt::Display) -> Diagnostic {
        self.error_at(self.header_byte, message)
    }

    fn error_at(&self, byte: usize, message: impl fmt::Display) -> Diagnostic {
        let rest = self.source.text()[byte..].trim_start_matches(['\r', '\n']);
        self.source.error_in(rest.lines().next().unwrap_or(rest), message)
    }
}

/// Whether two headings differ at most as `Due In` and `due_in` do.
pub(crate) fn same_heading(a: &str, b: &str) -> bool {
    let letters =
        |text| str::chars(text).filter(|&c| !" _-".contains(c)).flat_map(char::to_lowercase);
    letters(a).eq(letters(b))
}

/// With ragged rows allowed, reading text cannot fail.
fn reader(source: &Source, separator: u8) -> Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(separator);
    builder.from_reader(source.text().as_bytes())
}

/// The rows that are not empty, trimmed.
fn records(source: &Source, separator: u8) -> impl Iterator<Item = StringRecord> {
    reader(source, separator).into_records().flatten().filter_map(|row| {
        let mut trimmed: StringRecord = row.iter().map(str::trim).collect();
        trimmed.set_position(row.position().cloned());
        (!trimmed.as_slice().is_empty()).then_some(trimmed)
    })
}

fn start_of(row: &StringRecord) -> usize {
    row.position().map_or(0, |position| position.byte() as usize)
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
