//! What every compartment shows of the machine: its programs, their libraries, and the settings that those need.

use std::fs;
use std::path::{Path, PathBuf};

use skillcell_engine::HOME;

use crate::helper::guest_ids;
use crate::helper::protocol::{Mount, Mounts};
use crate::programs::SYSTEM_FOLDERS;

pub(crate) const USER_NAME: &str = "skill";
/// The certificate of the proxy's authority.
pub(crate) const CERTIFICATES: &str = "/skillcell/etc/certificates.pem";
pub(crate) const GIT_CONFIG: &str = "/skillcell/etc/gitconfig";
/// The folder on the `PATH` that leads to the granted programs which are installed outside the system's folders.
pub(crate) const PROGRAM_LINKS: &str = "/skillcell/bin";
/// Where distributions keep their certificates, for the programs that read no variable.
pub(super) const USUAL_CERTIFICATES: [&str; 2] =
    ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"];

/// The rest of `/etc` stays out of sight, since it holds the machine's passwords, keys and names.
const SETTINGS: &str = "alternatives fonts ld.so.cache ld.so.conf ld.so.conf.d localtime timezone locale.alias os-release \
    debian_version lsb-release protocols services mime.types magic papersize terminfo matplotlibrc libreoffice chromium \
    chromium.d perl R texmf ghostscript groff xml sgml crypto-policies";
/// These have a version in their names.
const VERSIONED_SETTINGS: [&str; 3] = ["ImageMagick-", "java-", "python3"];
/// What programs generate when they are installed, and cannot start without.
const GENERATED: [&str; 7] = [
    "/etc/ssl/openssl.cnf",
    "/var/cache/fontconfig",
    "/var/lib/libreoffice",
    "/var/spool/libreoffice",
    "/var/lib/ghostscript",
    "/var/lib/texmf",
    "/var/lib/dictionaries-common",
];

/// `shared_bytes` is the size of `/dev/shm`.
pub(crate) fn mounts(shared_bytes: u64) -> Mounts {
    let is_needed = |name: &str| {
        SETTINGS.split_ascii_whitespace().any(|own| own == name)
            || VERSIONED_SETTINGS.iter().any(|own| name.starts_with(own))
    };
    let settings = fs::read_dir("/etc").into_iter().flatten().flatten();
    let settings = settings.filter(|entry| entry.file_name().to_str().is_some_and(is_needed)).map(|entry| entry.path());
    let shown = SYSTEM_FOLDERS.into_iter().chain(GENERATED).map(PathBuf::from).chain(settings);
    let mut mounts: Mounts = shown.filter_map(|path| as_it_is(&path).map(|mount| (path, mount))).collect();

    let (user, group) = guest_ids();
    let texts = [
        ("passwd", format!("{USER_NAME}:x:{user}:{group}::{HOME}:/bin/sh\n")),
        ("group", format!("{USER_NAME}:x:{group}:\n")),
        ("hosts", "127.0.0.1 localhost\n::1 localhost\n".to_owned()),
        ("nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n".to_owned()),
    ];
    mounts.extend(texts.map(|(name, text)| (Path::new("/etc").join(name), Mount::Text(text))));
    mounts.extend([("/dev".into(), Mount::Devices(shared_bytes)), ("/proc".into(), Mount::Processes)]);
    mounts
}

fn as_it_is(path: &Path) -> Option<Mount> {
    let real = path.canonicalize().ok()?;
    let is_link_into_system = real != path && real.starts_with("/usr");
    Some(if is_link_into_system { Mount::Link(real) } else { Mount::ReadOnly(real) })
}
