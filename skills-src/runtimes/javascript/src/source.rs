//! Tells an ES module from CommonJS, and turns TypeScript into JavaScript.

use std::path::Path;

use oxc_allocator::Allocator;
use oxc_codegen::{Codegen, CodegenOptions};
use oxc_parser::{ParseOptions, Parser};
use oxc_semantic::SemanticBuilder;
use oxc_span::SourceType;
use oxc_transformer::{TransformOptions, Transformer};

/// A file, ready for the engine.
#[derive(Default)]
pub struct Prepared {
    pub is_module: bool,
    /// The JavaScript, if the file is TypeScript.
    pub code: Option<String>,
    /// For each line of `code`, the line that it came from. Both count from 0.
    pub lines: Vec<u32>,
    /// The names that `code` uses and does not declare.
    pub free_names: Vec<String>,
}

/// A syntax error.
pub struct Mistake {
    pub message: String,
    /// In bytes.
    pub offset: usize,
}

pub fn prepare(path: &Path, text: &str, is_typescript: bool) -> Result<Prepared, Mistake> {
    let allocator = Allocator::default();
    let kind = match path.extension().and_then(|extension| extension.to_str()) {
        Some("mjs" | "mts") => SourceType::mjs(),
        Some("cjs") => SourceType::cjs(),
        _ => SourceType::unambiguous(),
    };
    let options = ParseOptions { allow_return_outside_function: true, ..ParseOptions::default() };
    let parsed = Parser::new(&allocator, text, kind.with_typescript(is_typescript)).with_options(options).parse();
    if let Some(error) = parsed.diagnostics.errors().next() {
        let offset = error.labels.first().map_or(0, |label| label.offset() as usize);
        return Err(Mistake { message: error.message.to_string(), offset });
    }
    let mut program = parsed.program;
    let is_module = program.source_type.is_module();
    if !is_typescript {
        return Ok(Prepared { is_module, ..Prepared::default() });
    }

    let scoping = SemanticBuilder::new().with_enum_eval(true).build(&program).semantic.into_scoping();
    let free_names = scoping.root_unresolved_references().keys().map(ToString::to_string).collect();
    let transformed =
        Transformer::new(&allocator, path, &TransformOptions::default()).build_with_scoping(scoping, &mut program);
    if let Some(error) = transformed.diagnostics.errors().next() {
        let offset = error.labels.first().map_or(0, |label| label.offset() as usize);
        return Err(Mistake { message: error.message.to_string(), offset });
    }
    let options = CodegenOptions { source_map_path: Some(path.to_owned()), ..CodegenOptions::default() };
    let printed = Codegen::new().with_options(options).build(&program);
    let mut lines = Vec::new();
    for token in printed.map.iter().flat_map(|map| map.get_tokens()) {
        let length = lines.len().max(token.get_dst_line() as usize + 1);
        lines.resize(length, token.get_src_line());
    }
    Ok(Prepared { is_module, code: Some(printed.code), lines, free_names })
}
