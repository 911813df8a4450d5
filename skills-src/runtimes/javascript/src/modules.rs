//! Joins the engine's ES modules to the loader in `js/internal/loader.js`, which knows each by a number.

use std::cell::{OnceCell, RefCell};
use std::path::Path;
use std::rc::Rc;

use boa_engine::module::{ModuleLoader, ModuleRequest, Referrer};
use boa_engine::{Context, JsObject, JsResult, JsString, JsValue, Module, Source};
use include_dir::{Dir, include_dir};

use crate::nested_arrows::keep_this;

static EMBEDDED: Dir = include_dir!("$CARGO_MANIFEST_DIR/js");

/// Compiles a file of `js/` to a function of `(native, require, module, exports)`. Undefined if there is none.
pub fn compile_embedded(name: &str, context: &mut Context) -> JsResult<JsValue> {
    let Some(body) = EMBEDDED.get_file(name).and_then(|file| file.contents_utf8()) else {
        return Ok(JsValue::undefined());
    };
    let source = format!("(function (native, require, module, exports) {{ 'use strict'; {body}\n}})");
    context.eval(Source::from_bytes(&*keep_this(&source)).with_path(Path::new(&format!("node:{name}"))))
}

/// The JavaScript loader's half.
pub struct Hooks {
    /// From a specifier and the importer's path to a module's number.
    pub load: JsObject,
    /// Fills `import.meta`, given it and the module's path.
    pub describe: JsObject,
}

#[derive(Default)]
pub struct Loader {
    pub hooks: OnceCell<Hooks>,
    modules: RefCell<Vec<Module>>,
}

impl Loader {
    pub fn of(context: &Context) -> Rc<Self> {
        context.downcast_module_loader().expect("the context was built with this loader")
    }

    pub fn add(&self, module: Module) -> JsValue {
        let mut modules = self.modules.borrow_mut();
        modules.push(module);
        (modules.len() - 1).into()
    }

    pub fn get(&self, number: &JsValue) -> Module {
        self.modules.borrow()[number.as_number().expect("the loader passes a module's number") as usize].clone()
    }

    fn hooks(&self) -> &Hooks {
        self.hooks.get().expect("the loader sets its hooks before any script runs")
    }
}

fn path_value(path: Option<&Path>) -> JsValue {
    path.map_or_else(JsValue::undefined, |path| JsString::from(path.to_string_lossy()).into())
}

impl ModuleLoader for Loader {
    async fn load_imported_module(
        self: Rc<Self>,
        referrer: Referrer,
        request: ModuleRequest,
        context: &RefCell<&mut Context>,
    ) -> JsResult<Module> {
        let arguments = [request.specifier().clone().into(), path_value(referrer.path())];
        let number = self.hooks().load.call(&JsValue::undefined(), &arguments, &mut context.borrow_mut())?;
        Ok(self.get(&number))
    }

    fn init_import_meta(self: Rc<Self>, meta: &JsObject, module: &Module, context: &mut Context) {
        let arguments = [meta.clone().into(), path_value(module.path())];
        // The engine gives this hook no way to fail.
        self.hooks().describe.call(&JsValue::undefined(), &arguments, context).ok();
    }
}
