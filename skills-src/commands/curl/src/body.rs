//! The body of a request: data, a form or an upload.

use std::fmt::Write;
use std::fs::{self, File};
use std::io::{self, Read};

use program::{Failure, reason};

use crate::options::Piece;

#[derive(Clone)]
enum Segment {
    Bytes(Vec<u8>),
    /// A path and a size. The file is read as it is sent, again after each redirect.
    File(String, u64),
}

#[derive(Clone, Default)]
pub struct Body(Vec<Segment>);

impl Body {
    pub fn add(&mut self, bytes: impl Into<Vec<u8>>) {
        self.0.push(Segment::Bytes(bytes.into()));
    }

    pub fn add_file(&mut self, file: &str) -> Result<(), Failure> {
        match (file != "-").then(|| fs::metadata(file)).transpose().map_err(|error| unreadable(file, &error))? {
            Some(metadata) if metadata.is_file() => self.0.push(Segment::File(file.to_owned(), metadata.len())),
            // A stream has no size until it has been read.
            _ => self.add(read(file)?),
        }
        Ok(())
    }

    pub fn size(&self) -> u64 {
        let size = |segment: &Segment| match segment {
            Segment::Bytes(bytes) => bytes.len() as u64,
            Segment::File(_, size) => *size,
        };
        self.0.iter().map(size).sum()
    }

    pub fn open(&self) -> Result<Box<dyn Read + '_>, Failure> {
        let mut whole: Box<dyn Read + '_> = Box::new(io::empty());
        for segment in &self.0 {
            whole = match segment {
                Segment::Bytes(bytes) => Box::new(whole.chain(bytes.as_slice())),
                Segment::File(file, size) => {
                    Box::new(whole.chain(File::open(file).map_err(|error| unreadable(file, &error))?.take(*size)))
                }
            };
        }
        Ok(whole)
    }
}

fn unreadable(file: &str, error: &io::Error) -> Failure {
    Failure::new(26, format!("Failed to read {file}: {}", reason(error)))
}

/// Reads a whole file, or standard input for `-`.
pub fn read(file: &str) -> Result<Vec<u8>, Failure> {
    let mut input = Vec::new();
    let content = if file == "-" { io::stdin().read_to_end(&mut input).map(|_| input) } else { fs::read(file) };
    content.map_err(|error| unreadable(file, &error))
}

pub fn text(bytes: &[u8]) -> Result<&str, Failure> {
    str::from_utf8(bytes).map_err(|_| Failure::unavailable("a name, a header or a form field that is not UTF-8"))
}

pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Joins the pieces that `--data` and its relatives gave.
pub fn join(pieces: &[Piece]) -> Result<Vec<u8>, Failure> {
    let mut joined = Vec::new();
    for Piece { option, value } in pieces {
        if !joined.is_empty() && option != "json" {
            joined.push(b'&');
        }
        joined.extend(match (option.as_str(), value.strip_prefix(b"@")) {
            ("url-query", _) if value.starts_with(b"+") => value[1..].to_vec(),
            ("data-urlencode" | "url-query", _) => encode(value)?.into_bytes(),
            ("data-raw", _) | (_, None) => value.clone(),
            ("data-binary" | "json", Some(file)) => read(text(file)?)?,
            (_, Some(file)) => read(text(file)?)?.into_iter().filter(|byte| !b"\r\n".contains(byte)).collect(),
        });
    }
    Ok(joined)
}

/// Takes `content`, `name=content` or `name@file`.
fn encode(piece: &[u8]) -> Result<String, Failure> {
    let find = |mark: u8| piece.iter().position(|&byte| byte == mark);
    let (name, content) = match (find(b'='), find(b'@')) {
        (Some(at), _) => (text(&piece[..at])?, piece[at + 1..].to_vec()),
        (None, Some(at)) => (text(&piece[..at])?, read(text(&piece[at + 1..])?)?),
        (None, None) => ("", piece.to_vec()),
    };
    let mut encoded = if name.is_empty() { String::new() } else { format!("{name}=") };
    for byte in content {
        match byte {
            b' ' => encoded.push('+'),
            _ if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) => encoded.push(byte.into()),
            _ => write!(encoded, "%{byte:02X}").expect("a string takes any write"),
        }
    }
    Ok(encoded)
}

pub fn multipart(fields: &[Piece], boundary: &str) -> Result<Body, Failure> {
    let mut body = Body::default();
    for Piece { option, value } in fields {
        let (name, value) = text(value)?.split_once('=').ok_or(Failure::new(2, "option -F: is badly used here"))?;
        let is_literal = option == "form-string";
        let find = |key: &str| value.find(key).filter(|_| !is_literal);
        if let Some(key) = [";headers=", ";encoder="].into_iter().find(|key| find(key).is_some()) {
            return Err(Failure::unavailable(format_args!("`{key}` in a form field")));
        }
        let attribute = |key: &str| {
            let rest = &value[find(key)? + key.len()..];
            Some(rest.split(";type=").next()?.split(";filename=").next()?.trim_matches('"'))
        };
        let (mut file_name, mut media_type) = (attribute(";filename="), attribute(";type="));
        let content = &value[..[";type=", ";filename="].into_iter().filter_map(find).min().unwrap_or(value.len())];
        let content = if is_literal { content } else { content.trim() };
        if !is_literal && content.contains(';') && !content.ends_with('"') {
            let refusal = Failure::unavailable(format_args!("the `;` in the form field {name}")).message;
            return Err(Failure::new(2, refusal + "; --form-string sends a value as it is"));
        }
        let file = content.strip_prefix(['@', '<']).filter(|_| !is_literal).map(|file| file.trim_matches('"'));
        if let Some(file) = file.filter(|_| content.starts_with('@')) {
            file_name = file_name.or(Some(base_name(file)));
            media_type = media_type.or(file_name.map(media_type_of));
        }
        let escape = |text: &str| text.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
        let file_name = file_name.map(|file| format!("; filename=\"{}\"", escape(file))).unwrap_or_default();
        let media_type = media_type.map(|media_type| format!("Content-Type: {media_type}\r\n")).unwrap_or_default();
        let disposition = format!("Content-Disposition: form-data; name=\"{}\"{file_name}", escape(name));
        body.add(format!("--{boundary}\r\n{disposition}\r\n{media_type}\r\n"));
        match (file, content.strip_prefix('"').and_then(|text| text.strip_suffix('"'))) {
            (Some(file), _) => body.add_file(file)?,
            (None, Some(quoted)) if !is_literal => body.add(quoted.replace("\\\"", "\"")),
            (None, _) => body.add(content),
        }
        body.add("\r\n");
    }
    body.add(format!("--{boundary}--\r\n"));
    Ok(body)
}

/// The endings that curl knows.
fn media_type_of(file: &str) -> &'static str {
    match file.rsplit('.').next().unwrap_or_default().to_ascii_lowercase().as_str() {
        "gif" => "image/gif",
        "jpg" | "jpeg" => "image/jpeg",
        "png" => "image/png",
        "svg" => "image/svg+xml",
        "txt" => "text/plain",
        "htm" | "html" => "text/html",
        "pdf" => "application/pdf",
        "xml" => "application/xml",
        _ => "application/octet-stream",
    }
}
