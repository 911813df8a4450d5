//! The `#[tool]` attribute. Use it through `skillcell-sdk`.

use proc_macro::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Attribute, Error, Expr, ExprLit, FnArg, ItemFn, Lit, Pat, ReturnType, Type};

/// Makes a function a tool. `skillcell_sdk::tool` has the details.
#[proc_macro_attribute]
pub fn tool(arguments: TokenStream, item: TokenStream) -> TokenStream {
    syn::parse_macro_input!(arguments as syn::parse::Nothing);
    let function = syn::parse_macro_input!(item as ItemFn);
    expand(function).unwrap_or_else(Error::into_compile_error).into()
}

fn expand(mut function: ItemFn) -> syn::Result<proc_macro2::TokenStream> {
    let signature = &function.sig;
    if signature.asyncness.is_some() || !signature.generics.params.is_empty() {
        return Err(Error::new_spanned(signature, "a tool cannot be async or generic"));
    }
    let ident = signature.ident.clone();
    let name = ident.unraw().to_string();
    let description = doc_text(&function.attrs);
    if description.is_empty() {
        return Err(Error::new_spanned(&ident, "a tool needs a doc comment: it is what the model reads"));
    }

    let (mut fields, mut names) = (Vec::new(), Vec::new());
    for input in &mut function.sig.inputs {
        let FnArg::Typed(parameter) = input else {
            return Err(Error::new_spanned(input, "a tool cannot take `self`"));
        };
        let Pat::Ident(pattern) = &*parameter.pat else {
            return Err(Error::new_spanned(&parameter.pat, "a tool's parameters need plain names"));
        };
        if let Type::Reference(reference) = &*parameter.ty {
            return Err(Error::new_spanned(reference, "a tool's parameters are owned: use `String` for `&str`"));
        }
        // These describe the argument, and Rust does not allow them on a parameter.
        let moved: Vec<_> =
            parameter.attrs.extract_if(.., |a| a.path().is_ident("doc") || a.path().is_ident("serde")).collect();
        let (name, ty) = (pattern.ident.clone(), &parameter.ty);
        fields.push(quote!(#(#moved)* #name: #ty));
        names.push(name);
    }

    let call = quote!(#ident(#(arguments.#names),*));
    let (output, result) = match &function.sig.output {
        ReturnType::Default => (quote!(()), quote!(::core::result::Result::Ok(#call))),
        ReturnType::Type(_, ty) if is_result(ty) => (
            quote!(<#ty as ::core::iter::IntoIterator>::Item),
            quote!(#call.map_err(|error| ::std::format!("{error:#}"))),
        ),
        ReturnType::Type(_, ty) => (quote!(#ty), quote!(::core::result::Result::Ok(#call))),
    };
    let visibility = &function.vis;
    Ok(quote! {
        #function

        // A braced struct lives only among types, so it can share the function's name and imports.
        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #[derive(::skillcell_sdk::serde::Deserialize, ::skillcell_sdk::schemars::JsonSchema)]
        #[serde(crate = "::skillcell_sdk::serde", deny_unknown_fields)]
        #[schemars(crate = "::skillcell_sdk::schemars")]
        #visibility struct #ident { #(#fields),* }

        impl #ident {
            #[doc(hidden)]
            #[allow(unused_variables, clippy::unit_arg)]
            #visibility fn tool() -> ::skillcell_sdk::Tool {
                ::skillcell_sdk::Tool::new::<Self, #output>(#name, #description, |arguments| #result)
            }
        }
    })
}

fn is_result(ty: &Type) -> bool {
    matches!(ty, Type::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == "Result"))
}

/// The doc comment with each paragraph on one line.
fn doc_text(attributes: &[Attribute]) -> String {
    let lines: Vec<String> = attributes
        .iter()
        .filter(|attribute| attribute.path().is_ident("doc"))
        .filter_map(|attribute| match &attribute.meta.require_name_value().ok()?.value {
            Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value().trim().to_owned()),
            _ => None,
        })
        .collect();
    let paragraphs: Vec<_> = lines.split(String::is_empty).map(|lines| lines.join(" ")).collect();
    paragraphs.join("\n").trim().to_owned()
}
