//! Strings, read where they lie in their pages.
//!
//! The library keeps a reference count for every string that it returns, which takes longer than
//! parsing the string from JSON would. So it is given each page with the strings replaced by their
//! offsets, and decodes those as integers. Nulls and dictionaries work as before.
//! `examples/readers.rs` measures the gain.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use bytes::Bytes;
use parquet::basic::{ConvertedType, Encoding, Type as PhysicalType};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::Int64Type;
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::schema::types::{ColumnDescriptor, Type};

use super::Decoded;
use super::cells::each_cell;

/// A column of strings.
pub struct Strings {
    places: ColumnReaderImpl<Int64Type>,
    arriving: Receiver<Bytes>,
    /// The column's pages so far, or nothing for those that are done with.
    pages: Vec<Bytes>,
}

impl Strings {
    /// Whether a column has strings, each stored whole.
    pub fn suits(chunk: &ColumnChunkMetaData) -> bool {
        let is_delta =
            |encoding| matches!(encoding, Encoding::DELTA_BYTE_ARRAY | Encoding::DELTA_LENGTH_BYTE_ARRAY);
        let is_decimal = chunk.column_descr().converted_type() == ConvertedType::DECIMAL;
        chunk.column_type() == PhysicalType::BYTE_ARRAY && !is_decimal && !chunk.encodings().any(is_delta)
    }

    pub fn new(column: &ColumnDescriptor, pages: Box<dyn PageReader>) -> Decoded<Strings> {
        let number = Arc::new(Type::primitive_type_builder(column.name(), PhysicalType::INT64).build()?);
        let (depth, (originals, arriving)) = (column.max_def_level(), channel());
        let numbers = Arc::new(ColumnDescriptor::new(number, depth, 0, column.path().clone()));
        let pages = Box::new(Placed { pages, depth, count: 0, originals });
        Ok(Strings { places: ColumnReaderImpl::new(numbers, pages), arriving, pages: Vec::new() })
    }

    /// Hands `visit` the next `count` strings, which are empty for nulls.
    #[inline]
    pub fn each(
        &mut self,
        column: &ColumnDescriptor,
        count: usize,
        mut visit: impl FnMut(&[u8]),
    ) -> Decoded<()> {
        // Frees the pages that are used up. The last is still being read, and the first may be the
        // dictionary.
        self.pages
            .iter_mut()
            .skip(1)
            .rev()
            .skip(1)
            .take_while(|page| !page.is_empty())
            .for_each(|page| *page = Bytes::new());
        each_cell(&mut self.places, column, count, |place| {
            let Some(&place) = place else { return visit(b"") };
            let (page, start) = ((place >> 32) as usize, place as u32 as usize);
            if page >= self.pages.len() {
                self.pages.extend(self.arriving.try_iter());
            }
            visit(string_at(&self.pages[page], start).unwrap_or_default());
        })
    }
}

/// The bytes after the length that stands at `start`.
#[inline]
fn string_at(page: &[u8], start: usize) -> Option<&[u8]> {
    let (length, rest) = page.get(start..)?.split_first_chunk()?;
    rest.get(..u32::from_le_bytes(*length) as usize)
}

/// Rewrites pages so that each string becomes an integer: the page's number in the high 32 bits,
/// and the string's offset in the low 32.
struct Placed {
    pages: Box<dyn PageReader>,
    /// The column's greatest definition level.
    depth: i16,
    count: u64,
    originals: Sender<Bytes>,
}

impl Placed {
    /// None if the page is damaged.
    fn place(&mut self, page: &mut Page) -> Option<()> {
        let (buffer, level_bytes) = match page {
            Page::DictionaryPage { buf, .. } => (buf, 0),
            Page::DataPage { buf, encoding: Encoding::PLAIN, def_level_encoding, num_values, .. } => {
                let level_bytes = match *def_level_encoding {
                    _ if self.depth == 0 => 0,
                    Encoding::RLE => 4 + string_at(buf, 0)?.len(),
                    _ => (*num_values as usize * (self.depth.ilog2() as usize + 1)).div_ceil(8),
                };
                (buf, level_bytes)
            }
            Page::DataPageV2 {
                buf,
                encoding: Encoding::PLAIN,
                def_levels_byte_len,
                rep_levels_byte_len,
                ..
            } => (buf, *def_levels_byte_len as usize + *rep_levels_byte_len as usize),
            other => {
                let is_indices =
                    matches!(other.encoding(), Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY);
                return if is_indices { Some(()) } else { None };
            }
        };
        let (mut placed, mut start) = (buffer.get(..level_bytes)?.to_vec(), level_bytes);
        // If the page has too few strings, the library reports that.
        while let Some(string) = string_at(buffer, start) {
            placed.extend((self.count << 32 | start as u64).to_le_bytes());
            start += 4 + string.len();
        }
        self.count += 1;
        self.originals.send(std::mem::replace(buffer, placed.into())).ok()
    }
}

impl Iterator for Placed {
    type Item = Decoded<Page>;

    fn next(&mut self) -> Option<Decoded<Page>> {
        self.get_next_page().transpose()
    }
}

impl PageReader for Placed {
    fn get_next_page(&mut self) -> Decoded<Option<Page>> {
        let Some(mut page) = self.pages.get_next_page()? else { return Ok(None) };
        self.place(&mut page).ok_or_else(|| ParquetError::General("a page of strings is damaged".into()))?;
        Ok(Some(page))
    }

    fn peek_next_page(&mut self) -> Decoded<Option<PageMetadata>> {
        self.pages.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Decoded<()> {
        self.pages.skip_next_page()
    }
}

#[cfg(test)]
mod tests {
    use parquet::data_type::ByteArrayType;
    use parquet::file::properties::{WriterProperties, WriterVersion};
    use parquet::file::reader::{FileReader, SerializedFileReader};
    use parquet::file::writer::SerializedFileWriter;
    use parquet::schema::parser::parse_message_type;

    use super::*;

    #[test]
    fn strings_come_back_from_any_pages() {
        let mut random = fastrand::Rng::with_seed(8);
        let fields = ["required binary a;", "optional binary a;", "optional group a { optional binary b; }"];
        for round in 0..60 {
            let depth = round % 3;
            let levels: Vec<i16> = (0..500).map(|_| random.i16(0..=depth + 2).min(depth)).collect();
            let text =
                |level: &i16| vec![random.u8(..3); if *level == depth { random.usize(..200) } else { 0 }];
            let texts: Vec<Vec<u8>> = levels.iter().map(text).collect();
            let present = texts.iter().zip(&levels).filter(|cell| *cell.1 == depth);
            let present: Vec<_> = present.map(|cell| cell.0.clone().into()).collect();
            let properties = WriterProperties::builder()
                .set_writer_version(
                    [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0][round as usize % 2],
                )
                .set_encoding(Encoding::PLAIN)
                .set_dictionary_enabled(random.bool())
                .set_dictionary_page_size_limit(random.usize(1..60_000))
                .set_data_page_row_count_limit(random.usize(1..200))
                .set_write_batch_size(random.usize(1..9));
            let schema = parse_message_type(&format!("message m {{ {} }}", fields[depth as usize])).unwrap();
            let mut writer =
                SerializedFileWriter::new(Vec::new(), schema.into(), properties.build().into()).unwrap();
            let mut group = writer.next_row_group().unwrap();
            let mut column = group.next_column().unwrap().unwrap();
            column.typed::<ByteArrayType>().write_batch(&present, Some(&levels), None).unwrap();
            column.close().unwrap();
            group.close().unwrap();

            let file = SerializedFileReader::new(Bytes::from(writer.into_inner().unwrap())).unwrap();
            let (group, mut found) = (file.get_row_group(0).unwrap(), Vec::new());
            let chunk = group.metadata().column(0);
            assert!(Strings::suits(chunk));
            let mut strings =
                Strings::new(chunk.column_descr(), group.get_column_page_reader(0).unwrap()).unwrap();
            while found.len() < texts.len() {
                let count = random.usize(1..100).min(texts.len() - found.len());
                strings.each(chunk.column_descr(), count, |text| found.push(text.to_vec())).unwrap();
            }
            assert_eq!(found, texts, "round {round}");
        }
    }
}
