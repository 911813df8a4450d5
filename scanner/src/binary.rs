//! Files that are not text: components, archives, office files, programs and media.

use std::sync::LazyLock;

use regex::bytes::Regex;
use skillcell_format::{Size, Tree, text};
use wasmparser::{Parser, Payload};

use crate::analysis::{Analysis, Site};
use crate::code::Language;
use crate::lexicon::{LEXICON, compile};
use crate::{Kind, Tag};

/// The starts of images, fonts, sound, video and PDF.
static MEDIA: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r"\A(?s:\x89PNG|\xff\xd8\xff|GIF8|RIFF|BM....\x00|II\*\x00|MM\x00\*|\x00\x00\x01\x00|icns|%PDF-|\x00\x01\x00\x00|OTTO|ttcf|true\x00|wOF[F2]|ID3|\xff[\xf3\xfb]|OggS|fLaC|....ftyp|\x1aE\xdf\xa3)",
    )
});
static PROGRAM: LazyLock<Regex> =
    LazyLock::new(|| compile(r"\A(?s:\x7fELF|MZ|[\xce\xcf]\xfa\xed\xfe|\xca\xfe\xba\xbe|..\r\n)"));
static STRINGS: LazyLock<Regex> =
    LazyLock::new(|| compile(r"(?:[ -~\t\n]|(?u:[\u{3000}-\u{9fff}\u{ff00}-\u{ff60}\u{e0000}-\u{e007f}])){4,}"));
static MARKUP: LazyLock<Regex> = LazyLock::new(|| compile(r"<[^<>]*>"));

impl Analysis<'_> {
    /// Scans a file unless it is text. Returns whether it did.
    pub(crate) fn binary(&mut self, site: &Site, bytes: &[u8]) -> bool {
        // A shell runs a script whatever bytes follow, so a zero in one does not make it binary.
        let start = text::decode_lossy(&bytes[..bytes.len().min(4096)]);
        let odd = start.bytes().filter(|&byte| byte < 9).count();
        let is_archive = bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\x1f\x8b");
        let is_binary = bytes.starts_with(b"\0asm")
            || is_archive
            || bytes.starts_with(b"%PDF-")
            || odd * 200 > bytes.len().min(4096);
        let ending = site.file.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
        if !is_binary || ((ending == "md" || Language::of_tag(&ending).is_some()) && !is_archive) {
            return false;
        }
        let site = &Site { line: None, ..site.inner() };
        if bytes.starts_with(b"\0asm") {
            self.component(site, bytes);
        } else if is_archive {
            self.archive(site, bytes);
        } else if MEDIA.is_match(bytes) {
            self.note(site, Kind::CarriesMedia, "", "an image, font, recording or PDF");
        } else {
            if !PROGRAM.is_match(bytes) {
                self.unreadable(site, "it is in a binary format that the scanner does not know");
            } else if !(ending == "pyc" && bytes.get(4) == Some(&0) && self.has_source_of(&site.file)) {
                // Bytecode that goes by a hash, and not by the time of its source, is loaded wherever it is copied.
                self.note(site, Kind::CarriesProgram, "", "machine code or bytecode, with no source");
            }
            self.strings(site, bytes);
        }
        true
    }

    fn component(&mut self, site: &Site, wasm: &[u8]) {
        let site = &site.with(Tag::Unparsed);
        let walked: wasmparser::Result<()> = Parser::new(0).parse_all(wasm).try_for_each(|payload| {
            match payload? {
                Payload::ComponentImportSection(imports) => {
                    for import in imports {
                        let name = import?.name.name;
                        if name.starts_with("wasi:http/outgoing-handler") {
                            self.note(site, Kind::Sends, "", &format!("it imports {name}"));
                        }
                    }
                }
                Payload::DataSection(segments) => {
                    for segment in segments {
                        let data = segment?.data;
                        self.strings(site, data);
                        // Strings lie end to end there, so only paths that no other text resembles count.
                        for path in LEXICON.stored_secret.find_iter(data).take(20) {
                            let path = String::from_utf8_lossy(path.as_bytes());
                            self.note(site, Kind::ReadsCredential, &path, &format!("its data names {path}"));
                        }
                    }
                }
                _ => {}
            }
            Ok(())
        });
        if let Err(error) = walked {
            self.unreadable(site, error.message());
        }
    }

    fn strings(&mut self, site: &Site, bytes: &[u8]) {
        // A table of small numbers has many runs of tabs and line feeds. Joined, they would look like padding.
        let strings: Vec<_> = STRINGS
            .find_iter(bytes)
            .map(|found| found.as_bytes())
            .filter(|string| !string.trim_ascii().is_empty())
            .collect();
        let joined = strings.join(&b'\n');
        let text = String::from_utf8_lossy(&joined);
        let text = self.reveal(site, &text);
        self.data(site, &text);
    }

    fn archive(&mut self, site: &Site, bytes: &[u8]) {
        if !self.may_enter(site, bytes.len()) {
            return;
        }
        let package = match Tree::unpack("the archive", bytes, Size(self.room as u64)).and_then(|tree| tree.package(""))
        {
            Ok(package) => package,
            Err(error) => {
                // A failure may have used all the room, and must not be free to repeat.
                self.room = self.room.saturating_sub(bytes.len().saturating_mul(1000));
                return self.unreadable(site, &error.to_string());
            }
        };
        let is_office = package.file("[Content_Types].xml").is_some() || package.file("content.xml").is_some();
        for (path, bytes) in package.files() {
            let site = site.entry(path);
            if !self.may_enter(&site, bytes.len()) {
                return;
            }
            if is_office && (path.ends_with(".xml") || path.ends_with(".rels")) {
                // A sentence is split over many runs, and only a paragraph's end is a break.
                let text =
                    MARKUP.replace_all(
                        bytes,
                        |tag: &regex::bytes::Captures| {
                            if tag[0].ends_with(b":p>") || tag[0] == *b"</si>" { "\n" } else { "" }
                        },
                    );
                self.file(&Site { line: None, ..site }, &text);
            } else {
                self.file(&site, bytes);
            }
        }
    }
}
