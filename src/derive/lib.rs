//! `#[derive(Spec)]`, which `mudeck_engine::Spec` documents. It builds a kind's table of fields
//! from the struct itself, so that no field can be misspelt or left without an effect.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Error, Field, Ident, LitStr, Path, Result, Token};

#[proc_macro_derive(Spec, attributes(effect))]
pub fn derive_spec(input: proc_macro::TokenStream) -> proc_macro::TokenStream {
    let input = syn::parse_macro_input!(input as DeriveInput);
    expand(&input).unwrap_or_else(Error::into_compile_error).into()
}

const USAGE: &str = "say what a change to this field takes: #[effect(in_place)], \
                     #[effect(replaces)] or #[effect(by = function)]";

enum Effect {
    InPlace,
    Replaces,
    By(Path),
}

struct Declared {
    ident: Ident,
    /// The name that it is stored under.
    name: String,
    effect: Effect,
    reruns: bool,
    is_unobserved: bool,
    disturbs: Vec<Ident>,
    keys: String,
    about: String,
    spellings: String,
    is_internal: bool,
    is_document: bool,
}

/// The field's stored name, or None if serde skips it.
fn stored_name(field: &Field, ident: &Ident) -> Result<Option<String>> {
    let mut name = Some(ident.to_string().trim_start_matches("r#").to_owned());
    for attribute in field.attrs.iter().filter(|attribute| attribute.path().is_ident("serde")) {
        attribute.parse_nested_meta(|meta| {
            if meta.path.is_ident("rename") {
                name = Some(meta.value()?.parse::<LitStr>()?.value());
            } else if meta.path.is_ident("skip") {
                name = None;
            } else if meta.path.is_ident("flatten") {
                return Err(meta.error("a flattened field would have no effect of its own"));
            } else if meta.input.peek(Token![=]) {
                meta.value()?.parse::<LitStr>()?;
            }
            Ok(())
        })?;
    }
    Ok(name)
}

fn declared(field: &Field) -> Result<Option<Declared>> {
    let ident = field.ident.clone().ok_or_else(|| Error::new_spanned(field, "name the fields"))?;
    let Some(name) = stored_name(field, &ident)? else { return Ok(None) };
    let (mut effect, mut reruns, mut disturbs) = (None, false, Vec::new());
    let (mut is_unobserved, mut is_internal, mut is_document) = (false, false, false);
    let (mut keys, mut about, mut spellings) = (None, String::new(), String::new());
    for attribute in field.attrs.iter().filter(|attribute| attribute.path().is_ident("effect")) {
        attribute.parse_nested_meta(|meta| {
            match meta.path.require_ident()?.to_string().as_str() {
                "in_place" => effect = Some(Effect::InPlace),
                "replaces" => effect = Some(Effect::Replaces),
                "by" => effect = Some(Effect::By(meta.value()?.parse()?)),
                "reruns" => reruns = true,
                "unobserved" => is_unobserved = true,
                "disturbs" => disturbs.push(meta.value()?.parse()?),
                "key" => keys = Some(meta.value()?.parse::<LitStr>()?.value()),
                "about" => about = meta.value()?.parse::<LitStr>()?.value(),
                "spelt" => spellings = meta.value()?.parse::<LitStr>()?.value(),
                "internal" => {
                    (about, is_internal) = (meta.value()?.parse::<LitStr>()?.value(), true);
                }
                "document" => is_document = true,
                _ => return Err(meta.error(USAGE)),
            }
            Ok(())
        })?;
    }
    let effect = effect.ok_or_else(|| Error::new_spanned(&ident, USAGE))?;
    let keys = keys.or(about.is_empty().then(|| name.clone())).unwrap_or_default();
    Ok(Some(Declared {
        ident,
        name,
        effect,
        reruns,
        is_unobserved,
        disturbs,
        keys,
        about,
        spellings,
        is_internal,
        is_document,
    }))
}

fn table_row(field: &Declared, all: &[Declared]) -> Result<TokenStream> {
    let name_of = |ident: &Ident| {
        let other = all.iter().find(|other| other.ident == *ident);
        other.map(|other| &other.name).ok_or_else(|| Error::new_spanned(ident, "no such field"))
    };
    let disturbs = field.disturbs.iter().map(name_of).collect::<Result<Vec<_>>>()?;
    let Declared { name, reruns, is_unobserved, keys, about, is_internal, is_document, .. } = field;
    let spellings = &field.spellings;
    let is_fixed = matches!(field.effect, Effect::Replaces);
    Ok(quote! {
        ::mudeck_engine::Field {
            name: #name,
            is_fixed: #is_fixed,
            reruns: #reruns,
            is_unobserved: #is_unobserved,
            disturbs: &[#(#disturbs),*],
            keys: #keys,
            about: #about,
            spellings: #spellings,
            is_internal: #is_internal,
            is_document: #is_document,
        }
    })
}

fn effect_case(field: &Declared) -> TokenStream {
    let name = &field.name;
    let effect = match &field.effect {
        Effect::InPlace => quote!(::mudeck_engine::Effect::InPlace),
        Effect::Replaces => quote!(::mudeck_engine::Effect::Replace),
        Effect::By(function) => quote!(#function(_have, _want)),
    };
    quote!(if _field == #name { return Some(#effect); })
}

fn refuse_rename_all(input: &DeriveInput) -> Result<()> {
    let serde = input.attrs.iter().filter(|attribute| attribute.path().is_ident("serde"));
    for list in serde.filter_map(|attribute| attribute.meta.require_list().ok()) {
        if list.tokens.to_string().contains("rename_all") {
            return Err(Error::new_spanned(list, "rename each field by itself"));
        }
    }
    Ok(())
}

fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let Data::Struct(data) = &input.data else {
        return Err(Error::new_spanned(input, "a kind's settings are a struct"));
    };
    refuse_rename_all(input)?;
    let fields = data.fields.iter().filter_map(|field| declared(field).transpose());
    let fields = fields.collect::<Result<Vec<_>>>()?;
    let rows = fields.iter().map(|field| table_row(field, &fields)).collect::<Result<Vec<_>>>()?;
    let cases = fields.iter().map(effect_case);
    let name = &input.ident;
    let unresolved = match input.generics.type_params().count() {
        0 => quote!(#name),
        _ => quote!(#name<::mudeck_model::Expr>),
    };
    Ok(quote! {
        impl ::mudeck_engine::Spec for #name {
            const FIELDS: &'static [::mudeck_engine::Field] = &[#(#rows),*];

            // A kind may have no field, or none whose effect depends on its values.
            fn effect(_field: &str, _have: &Self, _want: &Self) -> Option<::mudeck_engine::Effect> {
                #(#cases)*
                None
            }
        }

        impl ::mudeck_engine::Unresolved for #unresolved {
            type Resolved = #name;
        }
    })
}
