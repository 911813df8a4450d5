//! Finds, compiles and evaluates code.

use std::path::Path;

use boa_engine::builtins::promise::PromiseState;
use boa_engine::module::SyntheticModuleInitializer;
use boa_engine::{JsError, JsResult, JsString, JsValue, Module, Source};
use serde_json::json;

use super::Function;
use super::call::{Call, failure, string};
use crate::jobs::Jobs;
use crate::modules::{self, Hooks, Loader};
use crate::nested_arrows::keep_this;
use crate::resolution::{self, Lookup};
use crate::source::{self, Mistake};

pub const FUNCTIONS: &[(&str, Function)] = &[
    ("compileEmbedded", |call| modules::compile_embedded(&call.text(0)?, call.context)),
    ("setModuleHooks", set_module_hooks),
    ("resolve", resolve),
    ("prepare", prepare),
    ("evaluateScript", evaluate_script),
    ("parseModule", parse_module),
    ("syntheticModule", synthetic_module),
    ("evaluateModule", evaluate_module),
    ("namespace", |call| Ok(Loader::of(call.context).get(&call.value(0)).namespace(call.context).into())),
];

fn set_module_hooks(call: &mut Call) -> JsResult<JsValue> {
    let hooks = Hooks { load: call.object(0)?, describe: call.object(1)? };
    Loader::of(call.context).hooks.set(hooks).map_err(|_| failure("the hooks are already set"))?;
    Ok(JsValue::undefined())
}

fn resolve(call: &mut Call) -> JsResult<JsValue> {
    let lookup = Lookup {
        specifier: call.text(0)?,
        folder: call.text(1)?,
        condition: call.text(2)?,
        finds_typescript: call.value(3).to_boolean(),
    };
    Ok(string(&resolution::resolve(lookup).map_err(failure)?.to_string_lossy()))
}

fn prepare(call: &mut Call) -> JsResult<JsValue> {
    let (path, text) = (call.text(0)?, call.text(1)?);
    let outcome = match source::prepare(Path::new(&path), &text, call.value(2).to_boolean()) {
        Ok(file) => {
            json!({ "isModule": file.is_module, "code": file.code, "lines": file.lines, "freeNames": file.free_names })
        }
        Err(Mistake { message, offset }) => json!({ "mistake": message, "before": text.get(..offset).unwrap_or("") }),
    };
    call.new_data(&outcome)
}

fn evaluate_script(call: &mut Call) -> JsResult<JsValue> {
    let (path, text) = (call.text(0)?, call.text(1)?);
    call.context.eval(Source::from_bytes(&*keep_this(&text)).with_path(Path::new(&path)))
}

fn parse_module(call: &mut Call) -> JsResult<JsValue> {
    let (path, text) = (call.text(0)?, call.text(1)?);
    let module = Module::parse(Source::from_bytes(&*keep_this(&text)).with_path(Path::new(&path)), None, call.context)?;
    Ok(Loader::of(call.context).add(module))
}

fn synthetic_module(call: &mut Call) -> JsResult<JsValue> {
    let names: Vec<JsString> = call.data::<Vec<String>>(0)?.into_iter().map(JsString::from).collect();
    let initializer = SyntheticModuleInitializer::from_copy_closure_with_captures(
        |module, (names, evaluate), context| {
            let exports = evaluate.call(&JsValue::undefined(), &[], context)?.to_object(context)?;
            names.iter().try_for_each(|name| module.set_export(name, exports.get(name.clone(), context)?))
        },
        (names.clone(), call.object(1)?),
    );
    let module = Module::synthetic(&names, initializer, None, None, call.context);
    Ok(Loader::of(call.context).add(module))
}

fn evaluate_module(call: &mut Call) -> JsResult<JsValue> {
    let module = Loader::of(call.context).get(&call.value(0));
    let loaded = module.load(call.context);
    let jobs = Jobs::of(call.context);
    jobs.run_loads(call.context)?;
    if let PromiseState::Rejected(reason) = loaded.state() {
        // It is thrown instead, so it must not count as unhandled too.
        jobs.mark_handled(&loaded);
        return Err(JsError::from_opaque(reason));
    }
    module.link(call.context)?;
    Ok(module.evaluate(call.context)?.into())
}
