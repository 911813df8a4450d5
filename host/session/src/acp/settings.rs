//! Reads the settings that an agent offers, and says how each is set.

use serde_json::{Value, json};
use skillcell_agent::{AgentSetting, Choice};

/// The key of the setting that stands for an agent's modes, if it has no setting of its own for those.
const MODE: &str = "mode";

#[derive(Default)]
pub(super) struct Settings {
    options: Vec<AgentSetting>,
    modes: Option<AgentSetting>,
}

impl Settings {
    /// Takes the settings from a response or an update that has any.
    pub(super) fn take(&mut self, message: &Value) {
        let modes = &message["modes"];
        if let Some(value) = modes["currentModeId"].as_str() {
            let choices = items(&modes["availableModes"]).filter_map(|mode| choice(mode, "id")).collect();
            self.modes =
                Some(AgentSetting { key: MODE.to_owned(), label: "Mode".to_owned(), value: value.to_owned(), choices });
        }
        if let Some(options) = message["configOptions"].as_array() {
            self.options = options.iter().filter_map(option).collect();
            self.modes.take_if(|_| options.iter().any(|option| option["category"] == MODE || option["id"] == MODE));
        }
        if let Some(value) = message["currentModeId"].as_str() {
            self.note(MODE, value);
        }
    }

    pub(super) fn all(&self) -> Vec<AgentSetting> {
        self.modes.iter().chain(&self.options).cloned().collect()
    }

    pub(super) fn note(&mut self, key: &str, value: &str) {
        self.modes
            .iter_mut()
            .chain(&mut self.options)
            .filter(|own| own.key == key)
            .for_each(|own| own.value = value.to_owned());
    }

    /// The method and the parameters that give a setting the `wanted` value, if it has another and that one is on offer.
    pub(super) fn request_for(&self, AgentSetting { key, value, .. }: &AgentSetting) -> Option<(&'static str, Value)> {
        let is_change = |own: &AgentSetting| {
            own.key == *key && own.value != *value && own.choices.iter().any(|it| it.value == *value)
        };
        if self.modes.as_ref().is_some_and(is_change) {
            return Some(("session/set_mode", json!({"modeId": value})));
        }
        self.options
            .iter()
            .any(is_change)
            .then(|| ("session/set_config_option", json!({"configId": key, "value": value})))
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn choice(item: &Value, key: &str) -> Option<Choice> {
    Some(Choice { value: item[key].as_str()?.to_owned(), label: item["name"].as_str()?.to_owned() })
}

/// Only an option that chooses among values is taken. Its values may stand in groups.
fn option(option: &Value) -> Option<AgentSetting> {
    let (Choice { value: key, label }, value) = (choice(option, "id")?, option["currentValue"].as_str()?.to_owned());
    let values = items(&option["options"]).flat_map(|item| [item].into_iter().chain(items(&item["options"])));
    Some(AgentSetting { key, label, value, choices: values.filter_map(|item| choice(item, "value")).collect() })
}
