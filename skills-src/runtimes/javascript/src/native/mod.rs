//! The `native` object that the embedded JavaScript builds on. `native.d.ts` describes each function.

mod bytes;
mod call;
mod children;
mod files;
mod loading;
mod locale;
mod system;
mod web;

use boa_engine::object::ObjectInitializer;
use boa_engine::{Context, JsObject, JsResult, JsString, JsValue, NativeFunction};

use self::call::Call;

type Function = fn(&mut Call) -> JsResult<JsValue>;

pub fn object(context: &mut Context) -> JsObject {
    let mut object = ObjectInitializer::new(context);
    let groups = [
        bytes::FUNCTIONS,
        children::FUNCTIONS,
        files::FUNCTIONS,
        loading::FUNCTIONS,
        locale::FUNCTIONS,
        system::FUNCTIONS,
        web::FUNCTIONS,
    ];
    for &(name, function) in groups.into_iter().flatten() {
        let function =
            NativeFunction::from_copy_closure(move |_, arguments, context| function(&mut Call { arguments, context }));
        object.function(function, JsString::from(name), 0);
    }
    object.build()
}
