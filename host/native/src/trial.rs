//! Finds out whether this machine can confine a program, and if not, what would mend that.

use std::fs::{self, File};
use std::path::Path;

use skillcell_ambient::ScratchFolder;

use crate::Error;
use crate::helper::protocol::{Mount, Plan};
use crate::launch::Running;
use crate::view::system;

/// Builds a compartment with an overlay in it, and runs `sh` there. The error says what failed, and what to do.
pub fn try_out(helper: &Path, scratch: &Path) -> Result<(), String> {
    match run_shell(helper, scratch) {
        Ok(0) => Ok(()),
        Ok(code) => Err(format!("a trial program exited with {code}")),
        Err(Error::Confine(cause)) => {
            let setting = |name: &str| fs::read_to_string(Path::new("/proc/sys").join(name)).ok();
            Err(format!("{cause}\n  to mend it: {}", remedy(&cause, helper, setting)))
        }
        Err(error) => Err(error.to_string()),
    }
}

fn run_shell(helper: &Path, scratch: &Path) -> Result<u8, Error> {
    let folder = ScratchFolder::new(scratch, "trial-")?;
    let real = folder.path().canonicalize()?;
    let [root, lower, upper, work] = ["root", "lower", "upper", "work"].map(|name| real.join(name));
    [&root, &lower, &upper, &work].into_iter().try_for_each(fs::create_dir)?;
    let mut mounts = system::mounts(1 << 20);
    mounts.insert("/trial".into(), Mount::Overlay { lower, upper, work, is_writable: true });
    let arguments = ["/bin/sh", "-c", "echo > file"].map(Into::into).into();
    let (environment, folder) = (Vec::new(), "/trial".into());
    let (processes, largest_file, is_resident, terminal) = (16, 1 << 20, false, None);
    let plan = Plan { root, mounts, arguments, environment, folder, processes, largest_file, is_resident, terminal };
    let null = || File::options().read(true).write(true).open("/dev/null").map(Into::into);
    let (running, _) = Running::waiting(helper)?.start(&plan, [null()?, null()?, null()?], &Default::default())?;
    Ok(running.finish()?)
}

/// `setting` reads one of the kernel's settings.
fn remedy(cause: &str, helper: &Path, setting: impl Fn(&str) -> Option<String>) -> String {
    let is = |name: &str, value: &str| setting(name).is_some_and(|found| found.trim() == value);
    if cause.starts_with("/trial") {
        "set SKILLCELL_HOME to a folder on a local file system that can hold an overlay, such as ext4, XFS or Btrfs"
            .into()
    } else if is("kernel/apparmor_restrict_unprivileged_userns", "1") {
        format!(
            "AppArmor restricts user namespaces, as it does on Ubuntu. As root, put this into /etc/apparmor.d/skillcell, and \
             run `apparmor_parser -r /etc/apparmor.d/skillcell`:\n    abi <abi/4.0>,\n    profile skillcell {helper:?} flags=(unconfined) {{ userns, }}"
        )
    } else if is("kernel/unprivileged_userns_clone", "0") {
        "as root, run `sysctl kernel.unprivileged_userns_clone=1`".into()
    } else if is("user/max_user_namespaces", "0") {
        "as root, run `sysctl user.max_user_namespaces=15000`".into()
    } else {
        "use Linux 5.12 or later with user namespaces. In Docker, add `--security-opt seccomp=unconfined --security-opt \
         apparmor=unconfined --security-opt systempaths=unconfined`, and keep SKILLCELL_HOME on a volume"
            .into()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_remedy_names_the_setting_that_is_in_the_way() {
        for (name, value, advice) in [
            ("kernel/apparmor_restrict_unprivileged_userns", "1\n", "profile skillcell \"/usr/bin/skillcell\""),
            ("kernel/unprivileged_userns_clone", "0\n", "unprivileged_userns_clone=1"),
            ("user/max_user_namespaces", "0\n", "max_user_namespaces="),
            ("user/max_user_namespaces", "9000\n", "Docker"),
        ] {
            let remedy =
                super::remedy("refused", "/usr/bin/skillcell".as_ref(), |it| (it == name).then(|| value.into()));
            assert!(remedy.contains(advice), "{remedy}");
        }
    }
}
