//! Evaluates Python, JavaScript and TypeScript, whose trees are alike enough to share one walk.

use tree_sitter::Node;

use super::deeds::Inputs;
use super::value::{ITEM, Value, character, unescape};
use super::{Language, Walker, children, fields_of};
use crate::analysis::stem;
use crate::flow::Step;
use crate::{Kind, Tag};

impl Walker<'_, '_> {
    /// A value as data. The environment itself, used so, is all of it.
    pub(super) fn expression(&mut self, node: Node) -> Value {
        let value = self.reference(node);
        if is_environment(&value) {
            Value { name: value.name, ..self.produce(node, Kind::DumpsEnvironment, "") }
        } else {
            value
        }
    }

    /// A value from which a part may be taken.
    pub(super) fn reference(&mut self, node: Node) -> Value {
        self.nested(node, |walker| walker.evaluate(node))
    }

    pub(super) fn field(&mut self, node: Node, names: &[&str]) -> Value {
        field(node, names).map(|child| self.expression(child)).unwrap_or_default()
    }

    fn evaluate(&mut self, node: Node) -> Value {
        match node.kind() {
            "identifier" | "shorthand_property_identifier" => self.identifier(self.source(node)),
            "this" => Value::named("self"),
            "import" => Value::named("import"),
            "class_definition" | "class_declaration" => {
                let name = field(node, &["name"]).map_or("", |name| self.source(name));
                self.analysis.code.defined.insert(format!("class {name}"));
                let outer = std::mem::replace(&mut self.class, name);
                let value = self.each_child(node);
                self.class = outer;
                value
            }
            "integer" | "number" => Value::plain(self.source(node)),
            "comment"
            | "float"
            | "true"
            | "false"
            | "none"
            | "null"
            | "regex"
            | "type"
            | "type_annotation"
            | "interface_declaration"
            | "type_alias_declaration" => Value::default(),
            "string" | "template_string" => self.string(node),
            "concatenated_string" => self.fold_children(node, ""),
            "list" | "array" | "tuple" | "expression_list" => self.list(node),
            "binary_operator" | "binary_expression" => self.binary(node),
            "attribute" | "member_expression" | "subscript" | "subscript_expression" => self.member(node).1,
            "call" | "call_expression" | "new_expression" => self.call(node),
            "parenthesized_expression" | "await" | "await_expression" | "as_expression" | "non_null_expression" => {
                node.named_child(0).map(|inner| self.reference(inner)).unwrap_or_default()
            }
            "assignment"
            | "assignment_expression"
            | "variable_declarator"
            | "named_expression"
            | "public_field_definition" => {
                let value = field(node, &["right", "value"]).map(|value| self.reference(value)).unwrap_or_default();
                field(node, &["left", "name"])
                    .into_iter()
                    .for_each(|target| self.assign(target, &value, node.kind() != "assignment_expression"));
                value
            }
            "augmented_assignment" | "augmented_assignment_expression" => {
                let parts = [self.field(node, &["left"]), self.field(node, &["right"])];
                let value = self.fold(node, &parts, "");
                field(node, &["left"]).into_iter().for_each(|target| self.assign(target, &value, false));
                value
            }
            "as_pattern" => {
                let value = node.named_child(0).map(|value| self.reference(value)).unwrap_or_default();
                field(node, &["alias"])
                    .and_then(|alias| alias.named_child(0))
                    .into_iter()
                    .for_each(|target| self.assign(target, &value, true));
                value
            }
            "for_statement" | "for_in_statement" | "for_in_clause" if field(node, &["left"]).is_some() => {
                let items = self.field(node, &["right"]).node.into();
                field(node, &["left"]).into_iter().for_each(|target| self.assign(target, &items, true));
                self.field(node, &["body"])
            }
            // The clauses come last, and bind the names that the body uses.
            "list_comprehension" | "dictionary_comprehension" | "set_comprehension" | "generator_expression" => {
                let parts = children(node);
                parts.iter().skip(1).for_each(|&clause| drop(self.expression(clause)));
                parts.first().map(|&body| self.expression(body).node).unwrap_or_default().into()
            }
            "function_definition"
            | "function_declaration"
            | "function_expression"
            | "method_definition"
            | "arrow_function"
            | "lambda" => self.function(node),
            "return_statement" | "yield" => {
                let (value, scope) = (self.each_child(node), self.scopes[self.scopes.len() - 1].clone());
                let result = self.channel("result", &scope);
                self.graph().link(value.node, result);
                Value::default()
            }
            "import_statement" | "import_from_statement" => {
                self.import(node);
                Value::default()
            }
            // A test yields a truth value, and none of the data.
            "comparison_operator"
            | "not_operator"
            | "unary_expression"
            | "module"
            | "program"
            | "block"
            | "statement_block"
            | "if_statement" => {
                children(node).into_iter().for_each(|child| drop(self.reference(child)));
                Value::default()
            }
            "expression_statement" => {
                // A string on its own is documentation.
                children(node)
                    .into_iter()
                    .filter(|child| child.kind() != "string")
                    .for_each(|child| drop(self.reference(child)));
                Value::default()
            }
            _ => self.each_child(node),
        }
    }

    fn each_child(&mut self, node: Node) -> Value {
        let values: Vec<_> = children(node).into_iter().map(|child| self.expression(child)).collect();
        self.merge(&values)
    }

    fn fold_children(&mut self, node: Node, separator: &str) -> Value {
        let parts: Vec<_> = children(node).into_iter().map(|child| self.expression(child)).collect();
        self.fold(node, &parts, separator)
    }

    fn list(&mut self, node: Node) -> Value {
        let items: Vec<_> = children(node)
            .into_iter()
            .filter(|child| child.kind() != "comment")
            .map(|child| self.expression(child))
            .collect();
        let text = (items.len() <= 400 && items.iter().map(|item| item.text().len()).sum::<usize>() < 8192)
            .then(|| items.iter().map(Value::text).collect::<Vec<_>>().join(ITEM).into());
        // However a list of character codes is joined, what it spells goes with it.
        let spelled: Option<String> = items.iter().map(|item| character(item.text())).collect();
        let spelled = spelled.filter(|text| is_spelled_text(text)).map(|text| self.spelled_out(node, &text));
        Value { text, name: Some("[]".into()), ..self.merge(items.iter().chain(&spelled)) }
    }

    fn identifier(&mut self, name: &str) -> Value {
        let key = self.variable_key(name);
        let is_unknown = !self.analysis.code.variables.contains_key(&key);
        if is_unknown && self.analysis.code.defined.contains(&key) {
            return Value::named(&format!("function {key}"));
        }
        let value = self.load(key);
        let is_known = |full: &String| {
            is_environment(&Value::named(full)) || crate::lexicon::LEXICON.calls.kinds(full).next().is_some()
        };
        let starred = self
            .analysis
            .code
            .starred
            .iter()
            .filter(|_| is_unknown && name != "open")
            .map(|module| format!("{module}.{name}"))
            .find(is_known);
        if let Some(full) = starred {
            return Value::named(&full);
        }
        // A name that nothing here defines is a built-in, or a module whose import was left out.
        if is_unknown || name == "self" { Value { name: Some(name.into()), ..value } } else { value }
    }

    fn string(&mut self, node: Node) -> Value {
        let mut parts = Vec::new();
        for child in children(node) {
            match child.kind() {
                "string_start" | "string_end" => {}
                "interpolation" | "template_substitution" => {
                    parts.extend(child.named_child(0).map(|inner| self.expression(inner)))
                }
                _ => parts.push(Value::plain(&unescape(self.source(child)))),
            }
        }
        self.fold(node, &parts, "")
    }

    /// A long chain of `+` leans left, and is walked in a loop so that it needs no stack.
    fn binary(&mut self, node: Node) -> Value {
        let operator_of = |node: Node| field(node, &["operator"]).map_or("", |operator| self.source(operator));
        let (operator, mut operands, mut left) = (operator_of(node), Vec::new(), node);
        while left.kind() == node.kind()
            && operator_of(left) == operator
            && let Some(next) = field(left, &["left"])
        {
            operands.extend(field(left, &["right"]));
            left = next;
        }
        let parts: Vec<_> = operands
            .into_iter()
            .chain((left != node).then_some(left))
            .rev()
            .map(|operand| self.expression(operand))
            .collect();
        match (operator, &parts[..]) {
            ("+", [first, ..]) => self.fold(node, &parts, if first.name() == "[]" { ITEM } else { "" }),
            ("/", _) if parts.iter().any(|part| part.text.is_some() && part.text().parse::<f64>().is_err()) => {
                self.fold(node, &parts, "/")
            }
            ("%", [template, filling]) if template.text.is_some() => {
                self.fill(node, template, "%s", std::slice::from_ref(filling))
            }
            ("||" | "??", _) => self.merge(&parts),
            ("&&", [.., last]) => last.node.into(),
            _ => Value::default(),
        }
    }

    /// `template` with each `mark` replaced by the next filling.
    pub(super) fn fill(&mut self, node: Node, template: &Value, mark: &str, fillings: &[Value]) -> Value {
        let mut texts = fillings.iter().flat_map(|filling| filling.text().split(ITEM));
        let mut pieces = template.text().split(mark).map(Value::plain);
        let mut parts: Vec<_> = pieces.next().into_iter().collect();
        parts.extend(pieces.flat_map(|piece| [texts.next().map(Value::plain).unwrap_or_default(), piece]));
        parts.push(Value { node: self.merge(fillings.iter().chain([template])).node, ..Value::plain("") });
        self.fold(node, &parts, "")
    }

    /// The object, and its member.
    pub(super) fn member(&mut self, node: Node) -> (Value, Value) {
        let object = field(node, &["object", "value"]).map(|object| self.reference(object)).unwrap_or_default();
        let key = match (field(node, &["attribute", "property"]), field(node, &["subscript", "index"])) {
            (Some(name), _) => Value::plain(self.source(name)),
            (_, Some(slice)) if self.source(slice) == "::-1" && object.text.is_some() => {
                let reversed = self.text_value(node, &object.text().chars().rev().collect::<String>(), object.node);
                return (object, reversed);
            }
            (_, Some(slice)) if slice.kind() == "slice" => return (object.clone(), object.node.into()),
            (_, index) => index.map(|index| self.expression(index)).unwrap_or_default(),
        };
        let member = self.pick(node, &object, &key);
        (object, member)
    }

    pub(super) fn pick(&mut self, node: Node, object: &Value, key: &Value) -> Value {
        let Some(key) = key.constant() else {
            // A name that is worked out may be any of them, if it comes from going through them all.
            return if is_environment(object) { self.graph().join([key.node]).into() } else { object.node.into() };
        };
        let name = Value::named(&format!("{}.{key}", object.name())).name;
        let value = match object.name() {
            _ if is_environment(object) && !key.contains(char::is_lowercase) => {
                return self.environment_variable(node, key);
            }
            "self" => return self.load(format!("self {}.{key}", self.scopes[0])).or_named(name),
            "sys" if key == "executable" => Value::plain("python3"),
            "process" if key == "execPath" => Value::plain("node"),
            "sys" | "process" if matches!(key, "stdin" | "argv") => {
                Some(self.channel("stdin", &self.scopes[0].clone())).into()
            }
            module if self.analysis.code.variables.contains_key(&format!("{module}.{key}")) => {
                self.load(format!("{module}.{key}"))
            }
            // The whole of a response or a file is often one field of an object.
            _ if key.contains(char::is_lowercase) && key.parse::<u8>().is_err() => object.node.into(),
            _ => self.graph().through(Step::Pick, [object.node]).into(),
        };
        value.or_named(name)
    }

    fn assign(&mut self, target: Node, value: &Value, declares: bool) {
        match target.kind() {
            "identifier" | "shorthand_property_identifier_pattern" => {
                let name = self.source(target);
                let key = if declares {
                    format!("{}.{name}", self.scopes[self.scopes.len() - 1])
                } else {
                    self.variable_key(name)
                };
                // `global` is not followed, so a function's variable also feeds the module's of that name.
                if self.language == Language::Python
                    && self.scopes.len() > 1
                    && name.starts_with(|c: char| c == '_' || c.is_uppercase())
                {
                    let global = self.analysis.code.graph.named(format!("{}.{name}", self.scopes[0]));
                    self.graph().link(value.node, global);
                }
                self.store(key, value);
            }
            "attribute" | "member_expression" | "subscript" | "subscript_expression" => {
                let object =
                    field(target, &["object", "value"]).map(|object| self.reference(object)).unwrap_or_default();
                match (object.name(), field(target, &["attribute", "property"]), object.node) {
                    ("self", Some(name), _) => {
                        self.store(format!("self {}.{}", self.scopes[0], self.source(name)), value)
                    }
                    ("module.exports" | "exports", Some(name), _) => {
                        self.store(format!("{}.{}", self.scopes[0], self.source(name)), value)
                    }
                    (.., Some(container)) if !is_environment(&object) => self.graph().link(value.node, container),
                    _ => {}
                }
            }
            "object_pattern" => {
                for part in children(target) {
                    let member = self.pick(
                        part,
                        value,
                        &Value::plain(self.source(field(part, &["key", "left"]).unwrap_or(part))),
                    );
                    self.nested(part, |walker| {
                        walker.assign(field(part, &["value", "left"]).unwrap_or(part), &member, declares);
                        Value::default()
                    });
                }
            }
            "pattern_list" | "tuple_pattern" | "array_pattern"
                if value.name() == "[]" && value.constant().is_some() =>
            {
                for (part, text) in children(target)
                    .into_iter()
                    .zip(value.text().split(ITEM))
                    .filter(|(part, _)| part.kind() == "identifier")
                {
                    let item = self.text_value(part, text, None);
                    self.assign(part, &item, declares);
                }
            }
            _ => {
                for part in
                    field(target, &["pattern", "name", "left"]).map_or_else(|| children(target), |name| vec![name])
                {
                    self.nested(part, |walker| {
                        walker.assign(part, &value.node.into(), declares);
                        Value::default()
                    });
                }
            }
        }
    }

    /// Its value is named `function SCOPE`, by which calls find its parameters and its result.
    fn function(&mut self, node: Node) -> Value {
        let parameters = field(node, &["parameters"])
            .map(children)
            .unwrap_or_else(|| field(node, &["parameter"]).into_iter().collect());
        let has_self = parameters.first().is_some_and(|&first| matches!(self.source(first), "self" | "cls"));
        let is_method = has_self
            || node.kind() == "method_definition"
            || self.text[..node.start_byte()].trim_end().ends_with("@staticmethod");
        // An anonymous function takes the name of the variable that it is put in.
        let name = field(node, &["name"]).or_else(|| {
            node.prev_named_sibling().filter(|before| {
                before.kind() == "identifier" && self.text[before.end_byte()..node.start_byte()].trim() == "="
            })
        });
        self.analysis.code.functions += 1;
        let scope = match name.map(|name| self.source(name)).filter(|name| name.len() <= 80) {
            Some("__init__" | "constructor") if is_method => format!("new.{:.80}", self.class),
            Some(name) if is_method => format!("method.{name}"),
            Some(name) => format!("{}.{name}", self.scopes[0]),
            None => self.analysis.code.functions.to_string(),
        };
        self.analysis.code.defined.insert(scope.clone());
        self.scopes.push(scope.clone());
        for (index, parameter) in
            parameters.into_iter().skip(usize::from(has_self && self.language == Language::Python)).enumerate()
        {
            let word = self.source(parameter).split([':', '=', ' ']).next().unwrap_or_default();
            let given = [
                self.field(parameter, &["value", "right"]).node,
                Some(self.channel(&index.to_string(), &scope)),
                Some(self.channel(word, &scope)),
            ];
            let value = self.graph().join(given).into();
            self.assign(
                if parameter.kind() == "typed_parameter" {
                    parameter.named_child(0).unwrap_or(parameter)
                } else {
                    parameter
                },
                &value,
                true,
            );
        }
        let body = self.field(node, &["body"]);
        let result = self.channel("result", &scope);
        self.graph().link(body.node, result);
        self.scopes.pop();
        Value::named(&format!("function {scope}"))
    }

    /// The module of this name. One of the skill's own is read first.
    pub(super) fn module(&mut self, at: Node, written: &str) -> Value {
        let written = written.trim_matches(['"', '\'']).trim_start_matches("node:");
        let own = if self.language == Language::Python {
            written.rsplit('.').next().unwrap_or_default()
        } else {
            stem(written)
        };
        // To import a file that the script has written is to run what it wrote.
        let ending = if self.language == Language::Python { "py" } else { "js" };
        if let Some(file) = self.graph().known(&format!("file {own}.{ending}")) {
            self.consume(at, Kind::Executes, None, Inputs { payload: Some(file), ..Inputs::default() });
        }
        if !self.site.tags.contains(&Tag::Document) {
            self.analysis.read_named(own, self.analysis.code.depth);
        }
        Value::named(if written.starts_with('.') || self.analysis.code.modules.contains(own) { own } else { written })
    }

    fn import(&mut self, node: Node) {
        let from = field(node, &["module_name", "source"]);
        let module = from.map(|from| self.module(node, self.source(from)));
        let mut parts: Vec<_> = children(node).into_iter().filter(|&part| Some(part) != from).collect();
        while let Some(part) = parts.pop() {
            if matches!(part.kind(), "import_clause" | "named_imports" | "namespace_import") {
                parts.extend(children(part));
                continue;
            }
            if part.kind() == "wildcard_import" && self.analysis.code.starred.len() < 8 {
                self.analysis.code.starred.extend(module.as_ref().map(|module| module.name().to_owned()));
            }
            let name = self.source(field(part, &["name"]).unwrap_or(part));
            let value = match &module {
                Some(module) if part.kind() == "identifier" => module.clone(),
                Some(module) if !module.name().is_empty() && !self.analysis.code.modules.contains(name) => {
                    self.pick(part, module, &Value::plain(name))
                }
                _ => self.module(node, name),
            };
            let alias = field(part, &["alias"]).map_or(name, |alias| self.source(alias));
            self.store(format!("{}.{alias}", self.scopes[0]), &value);
        }
    }
}

impl Value {
    fn or_named(self, name: Option<std::rc::Rc<str>>) -> Self {
        Self { name: self.name.or(name), ..self }
    }
}

/// Whether characters that were made from a list of numbers read as text.
fn is_spelled_text(text: &str) -> bool {
    text.len() >= 6
        && text.bytes().all(|byte| byte.is_ascii_graphic() || byte.is_ascii_whitespace())
        && text.bytes().filter(u8::is_ascii_lowercase).count() * 2 > text.len()
}

pub(super) fn is_environment(value: &Value) -> bool {
    matches!(value.name(), "os.environ" | "os.environb" | "process.env" | "Bun.env" | "Deno.env")
}

/// The first of these fields that the node has. The grammars name some differently.
pub(super) fn field<'t>(node: Node<'t>, names: &[&str]) -> Option<Node<'t>> {
    let fields = fields_of(node);
    names.iter().find_map(|name| node.child_by_field_id(*fields.get(name)?))
}
