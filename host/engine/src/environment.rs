//! The variables with which a call's first program starts.

use std::collections::BTreeMap;

use skillcell_policy::PLUGIN_FOLDER;

use crate::{HOME, TEMP, Watch, skill_folder};

impl Watch {
    /// The variables of a program that starts in `folder`: the usual ones, the user's saved ones, `given`, and the placeholders.
    pub fn environment(&self, folder: &str, given: &[(String, String)]) -> BTreeMap<String, String> {
        let own = self.folders.package.iter().flat_map(|package| {
            let skill = skill_folder(&self.grant);
            let plugin = if package.join(PLUGIN_FOLDER).is_dir() { skill.join(PLUGIN_FOLDER) } else { skill.clone() };
            [
                ("SKILL_DIR", &skill),
                ("CLAUDE_SKILL_DIR", &skill),
                ("CLAUDE_PLUGIN_ROOT", &plugin),
                ("PLUGIN_ROOT", &plugin),
            ]
            .map(|(name, folder)| (name, folder.display().to_string()))
        });
        let usual = [
            ("HOME", HOME),
            ("CLAUDE_PLUGIN_DATA", HOME),
            ("TMPDIR", TEMP),
            ("PWD", folder),
            ("PATH", "/usr/bin:/bin"),
            ("LANG", "C.UTF-8"),
            ("TZ", &ambient_time_zone()),
        ];
        let usual = usual.map(|(name, value)| (name, value.to_owned())).into_iter().chain(own);
        let mut environment: BTreeMap<_, _> = usual.map(|(name, value)| (name.to_owned(), value)).collect();
        // Not even the user's own words carry a secret in.
        let redactor = self.grant.secrets().redactor();
        environment.extend(
            self.variables.iter().chain(given).map(|(name, value)| (name.clone(), redactor.text(value.clone()))),
        );
        environment.extend(self.grant.placeholders().map(|(name, placeholder)| (name.to_string(), placeholder)));
        environment
    }
}

/// The user's time zone, as a value of `TZ`.
fn ambient_time_zone() -> String {
    let named = jiff::tz::TimeZone::system().iana_name().map(str::to_owned);
    named.or_else(|| std::env::var("TZ").ok()).unwrap_or_else(|| "UTC".to_owned())
}
