//! The tables in a tagged PDF's structure tree, which says what cell each stretch of marked content is in.

use std::collections::{HashMap, HashSet};

use lopdf::{Dictionary, Document, Object, ObjectId};

const MAX_DEPTH: usize = 64;
const MAX_COLUMNS: usize = 256;

pub struct TaggedCell {
    /// The number of its table in the document.
    pub table: usize,
    pub row: usize,
    /// Its column, if no cell before it was left out. Chromium leaves out the cells that are empty.
    pub column: usize,
    pub column_span: usize,
    pub is_heading: bool,
    /// The IDs of its headings.
    headers: Vec<Vec<u8>>,
    is_empty: bool,
}

#[derive(Default)]
pub struct TaggedTable {
    /// How many columns it has, if its rows agree on that and its empty cells are tagged too.
    pub width: Option<usize>,
    /// Whether it has another table in it, and so only lays out the page.
    pub is_frame: bool,
    /// For each row so far, the column after its last cell.
    row_ends: Vec<usize>,
    /// For each column, the first row that no cell reaches down into.
    free_from: Vec<usize>,
}

#[derive(Default)]
pub struct Structure {
    pub tables: Vec<TaggedTable>,
    pub cells: Vec<TaggedCell>,
    /// The cell of each marked-content ID of each page.
    marked: HashMap<(ObjectId, i64), usize>,
    /// The cells that head one column, by their IDs.
    headings: HashMap<Vec<u8>, usize>,
}

/// What an element of the tree is inside.
#[derive(Clone, Copy, Default)]
struct Context {
    page: Option<ObjectId>,
    table: Option<usize>,
    cell: Option<usize>,
    depth: usize,
}

struct Walk<'a> {
    document: &'a Document,
    /// The standard type that each of the document's own types stands for.
    roles: Option<&'a Dictionary>,
    seen: HashSet<ObjectId>,
    found: Structure,
}

impl Structure {
    /// A tree that is missing or damaged gives fewer tables, and no error.
    pub fn read(document: &Document) -> Self {
        let Ok(root) = document.catalog().and_then(|catalog| document.get_dict_in_dict(catalog, b"StructTreeRoot"))
        else {
            return Self::default();
        };
        let roles = document.get_dict_in_dict(root, b"RoleMap").ok();
        let mut walk = Walk { document, roles, seen: HashSet::new(), found: Self::default() };
        walk.element(root, Context::default());
        let mut found = walk.found;
        for cell in found.cells.iter().filter(|cell| cell.is_empty) {
            let table = &mut found.tables[cell.table];
            table.width = Some(table.free_from.len());
        }
        for table in &mut found.tables {
            table.width = table.width.filter(|width| table.row_ends.iter().all(|end| end == width));
        }
        found
    }

    pub fn cell_of(&self, page: ObjectId, marked_content: i64) -> Option<usize> {
        self.marked.get(&(page, marked_content)).copied()
    }

    /// The nearest heading above a cell, among those that the cell names.
    pub fn heading_of(&self, cell: &TaggedCell) -> Option<usize> {
        let named = cell.headers.iter().filter_map(|id| self.headings.get(id).copied());
        named.filter(|&heading| self.cells[heading].table == cell.table && self.cells[heading].row < cell.row).max()
    }
}

impl<'a> Walk<'a> {
    fn visit(&mut self, object: &'a Object, context: Context) {
        let context = Context { depth: context.depth + 1, ..context };
        match object {
            _ if context.depth > MAX_DEPTH => {}
            Object::Reference(id) => {
                if let Some(object) = self.document.get_object(*id).ok().filter(|_| self.seen.insert(*id)) {
                    self.visit(object, context);
                }
            }
            Object::Array(children) => children.iter().for_each(|child| self.visit(child, context)),
            Object::Dictionary(element) => self.element(element, context),
            Object::Integer(marked_content) => {
                if let Some((page, cell)) = context.page.zip(context.cell) {
                    self.found.marked.insert((page, *marked_content), cell);
                    self.found.cells[cell].is_empty = false;
                }
            }
            _ => {}
        }
    }

    fn element(&mut self, element: &'a Dictionary, mut context: Context) {
        context.page = element.get(b"Pg").and_then(Object::as_reference).ok().or(context.page);
        let own = element.get(b"S").and_then(Object::as_name).unwrap_or_default();
        let role = self.roles.and_then(|roles| roles.get(own).and_then(Object::as_name).ok()).unwrap_or(own);
        match (role, context.table) {
            (b"Table", outer) => {
                outer.into_iter().for_each(|outer| self.found.tables[outer].is_frame = true);
                (context.table, context.cell) = (Some(self.found.tables.len()), None);
                self.found.tables.push(TaggedTable::default());
            }
            (b"TR", Some(table)) => self.found.tables[table].start_row(),
            (b"TH" | b"TD", Some(table)) => context.cell = self.add_cell(element, table, role == b"TH"),
            _ => {}
        }
        // Content in a form has IDs of its own, which would be mistaken for the page's.
        if let Some(children) = element.get(b"K").or(element.get(b"MCID")).ok().filter(|_| !element.has(b"Stm")) {
            self.visit(children, context);
        }
    }

    fn add_cell(&mut self, element: &'a Dictionary, table: usize, is_heading: bool) -> Option<usize> {
        let span = |name: &[u8]| {
            let given = self.attribute(element, name).and_then(|span| usize::try_from(span.as_i64().ok()?).ok());
            given.unwrap_or(1).max(1)
        };
        let (column_span, row_span) = (span(b"ColSpan").min(MAX_COLUMNS), span(b"RowSpan"));
        let headers = self.attribute(element, b"Headers").and_then(|ids| ids.as_array().ok()).into_iter().flatten();
        let headers = headers.take(MAX_DEPTH).filter_map(|id| Some(id.as_str().ok()?.to_vec())).collect();
        let heads_a_row = matches!(self.attribute(element, b"Scope").map(Object::as_name), Some(Ok(b"Row")));
        let ((row, column), number) = (self.found.tables[table].place(column_span, row_span)?, self.found.cells.len());
        if let Some(id) = element.get(b"ID").and_then(Object::as_str).ok().filter(|_| column_span == 1 && !heads_a_row)
        {
            self.found.headings.insert(id.to_vec(), number);
        }
        self.found.cells.push(TaggedCell { table, row, column, column_span, is_heading, headers, is_empty: true });
        Some(number)
    }

    /// An element has one dictionary of attributes, or a list of them.
    fn attribute(&self, element: &'a Dictionary, name: &[u8]) -> Option<&'a Object> {
        let (document, all) = (self.document, element.get_deref(b"A", self.document).ok()?);
        let all = all.as_array().map_or(std::slice::from_ref(all), Vec::as_slice);
        let find = |one: &'a Object| document.dereference(one).ok()?.1.as_dict().ok()?.get_deref(name, document).ok();
        all.iter().take(MAX_DEPTH).find_map(find)
    }
}

impl TaggedTable {
    fn start_row(&mut self) {
        self.row_ends.push(self.next_free(0, self.row_ends.len()));
    }

    /// The row and the column of the next cell.
    fn place(&mut self, column_span: usize, row_span: usize) -> Option<(usize, usize)> {
        let row = self.row_ends.len().checked_sub(1)?;
        let column = self.row_ends[row];
        let end = (column + column_span).min(MAX_COLUMNS + 1);
        self.is_frame |= end > MAX_COLUMNS;
        self.free_from.resize(self.free_from.len().max(end), 0);
        self.free_from[column..end].fill(row.saturating_add(row_span));
        self.row_ends[row] = self.next_free(end, row);
        Some((row, column))
    }

    fn next_free(&self, column: usize, row: usize) -> usize {
        column + self.free_from[column..].iter().take_while(|&&free| free > row).count()
    }
}
