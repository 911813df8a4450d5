//! The formats that have a signature. A description is the start of the real `file`'s, which may add details.

use super::Kind;

/// The offset of a signature, its bytes, the description and the media type. The first that fits is taken.
const SIGNATURES: [(usize, &[u8], &str, &str); 26] = [
    (0, b"\x89PNG\r\n\x1a\n", "PNG image data", "image/png"),
    (0, b"\xff\xd8\xff", "JPEG image data", "image/jpeg"),
    (0, b"GIF87a", "GIF image data, version 87a", "image/gif"),
    (0, b"GIF89a", "GIF image data, version 89a", "image/gif"),
    (8, b"WEBPVP8", "RIFF (little-endian) data, Web/P image", "image/webp"),
    (8, b"WAVEfmt ", "RIFF (little-endian) data, WAVE audio", "audio/x-wav"),
    (0, b"II*\0", "TIFF image data, little-endian", "image/tiff"),
    (0, b"MM\0*", "TIFF image data, big-endian", "image/tiff"),
    (4, b"ftypheic", "ISO Media, HEIF Image", "image/heic"),
    (4, b"ftypavif", "ISO Media, AVIF Image", "image/avif"),
    (4, b"ftypM4A ", "ISO Media, Apple iTunes ALAC/AAC-LC (.M4A) Audio", "audio/x-m4a"),
    (4, b"ftypqt  ", "ISO Media, Apple QuickTime movie", "video/quicktime"),
    (4, b"ftypisom", "ISO Media, MP4 Base Media v1", "video/mp4"),
    (4, b"ftypmp42", "ISO Media, MP4 v2", "video/mp4"),
    (0, b"fLaC\0", "FLAC audio bitstream data", "audio/flac"),
    (0, b"%PDF-", "PDF document", "application/pdf"),
    (0, b"{\\rtf", "Rich Text Format data", "text/rtf"),
    (0, b"PK\x03\x04", "Zip archive data", "application/zip"),
    (0, b"PK\x05\x06", "Zip archive data (empty)", "application/zip"),
    (0, b"\x1f\x8b\x08", "gzip compressed data", "application/gzip"),
    (4, b"1AY&SY", "bzip2 compressed data", "application/x-bzip2"),
    (0, b"\xfd7zXZ\0", "XZ compressed data", "application/x-xz"),
    (0, b"7z\xbc\xaf\x27\x1c", "7-zip archive data", "application/x-7z-compressed"),
    (257, b"ustar  \0", "POSIX tar archive (GNU)", "application/x-tar"),
    (257, b"ustar\0", "POSIX tar archive", "application/x-tar"),
    (0, b"SQLite format 3\0", "SQLite 3.x database", "application/vnd.sqlite3"),
];

/// The folder by which an Office document is known among ZIP archives.
const OFFICE: [(&[u8], &str, &str); 3] = [
    (b"word/", "Microsoft Word 2007+", "application/vnd.openxmlformats-officedocument.wordprocessingml.document"),
    (b"xl/", "Microsoft Excel 2007+", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
    (
        b"ppt/",
        "Microsoft PowerPoint 2007+",
        "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    ),
];

pub fn identify(content: &[u8]) -> Option<Kind> {
    let fits = |offset: usize, signature: &[u8]| content.get(offset..).is_some_and(|rest| rest.starts_with(signature));
    let (_, _, description, media_type) =
        SIGNATURES.into_iter().find(|(offset, signature, ..)| fits(*offset, signature))?;
    if media_type == "application/zip"
        && let Some(kind) = office_document(content)
    {
        return Some(kind);
    }
    Some(Kind::binary(format!("{description}{}", details(media_type, content).unwrap_or_default()), media_type))
}

fn office_document(content: &[u8]) -> Option<Kind> {
    let headers = (0..content.len()).filter(|&start| content[start..].starts_with(b"PK\x03\x04"));
    let names: Vec<_> = headers.filter_map(|start| content.get(start + 30..)).collect();
    let has = |prefix: &[u8]| names.iter().any(|name| name.starts_with(prefix));
    let (_, description, media_type) =
        OFFICE.into_iter().find(|(folder, ..)| has(folder) && has(b"[Content_Types].xml"))?;
    Some(Kind::binary(description, media_type))
}

fn details(media_type: &str, content: &[u8]) -> Option<String> {
    let big_endian = |offset: usize| Some(u32::from_be_bytes(*content.get(offset..)?.first_chunk()?));
    let little_endian = |offset: usize| Some(u16::from_le_bytes(*content.get(offset..)?.first_chunk()?));
    Some(match media_type {
        "image/png" => {
            let colours = [" grayscale", "", "/color RGB", " colormap", " gray+alpha", "", "/color RGBA"];
            let (colours, lacing) =
                (colours.get(usize::from(*content.get(25)?))?, if *content.get(28)? == 0 { "non-" } else { "" });
            format!(", {} x {}, {}-bit{colours}, {lacing}interlaced", big_endian(16)?, big_endian(20)?, content[24])
        }
        "image/gif" => format!(", {} x {}", little_endian(6)?, little_endian(8)?),
        "image/jpeg" => {
            // Each segment is a marker and a length. The one that starts the frame has the size.
            let mut segments =
                std::iter::successors(Some(2), |&start| Some(start + 2 + (big_endian(start)? & 0xffff) as usize));
            let frame = segments.find(|&start| matches!(content.get(start..start + 2), Some([0xff, 0xc0..=0xc2])))?;
            let (size, components) = (big_endian(frame + 5)?, content.get(frame + 9)?);
            let coding = ["baseline", "extended sequential", "progressive"][usize::from(content[frame + 1] - 0xc0)];
            format!(
                ", {coding}, precision {}, {}x{}, components {components}",
                content[frame + 4],
                size & 0xffff,
                size >> 16
            )
        }
        "application/pdf" => format!(", version {}", str::from_utf8(content.get(5..8)?).ok()?),
        "application/x-bzip2" => format!(", block size = {}00k", char::from(content[3])),
        "application/zip" if content[2] == 3 => {
            let method = match little_endian(8)? {
                0 => "store",
                8 => "deflate",
                _ => return None,
            };
            format!(", at least v{}.{} to extract, compression method={method}", content[4] / 10, content[4] % 10)
        }
        _ => return None,
    })
}
