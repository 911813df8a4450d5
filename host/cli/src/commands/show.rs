//! `skillcell show`.

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};
use skillcell_broker::Broker;
use skillcell_format::{SkillName, ToolSpec};
use skillcell_installer::GrantEditor;
use skillcell_library::{Origin, Record};
use skillcell_policy::Risk;

use crate::describe::{self, section};
use crate::terminal::{self, one_line};

#[derive(Args)]
#[command(after_help = "Example:\n  skillcell show files")]
pub struct Show {
    /// The skill's name
    skill: SkillName,
    /// Print a JSON object, with each tool's schemas
    #[arg(long)]
    json: bool,
}

impl Show {
    pub fn run(self, broker: &Broker) -> Result<u8> {
        let skill = broker.catalog.skill(&self.skill)?;
        if self.json {
            terminal::write_json(&json!({
                "name": skill.name,
                "description": skill.description,
                "source": skill.origin,
                "folder": skill.folder,
                "digest": skill.digest,
                "verdict": skill.verdict,
                "forced": skill.is_forced(),
                "bundled": skill.is_bundled(),
                "tools": skill.tools,
                "scripts": skill.scripts,
                "wheels": skill.python.wheels,
                "dependencies": skill.dependencies,
                "outlook": broker.outlook(&skill).to_string(),
                "variables": skill.consent.variables,
                "asks": skill.manifest,
                "granted": skill.consent.granted(),
                "always": skill.consent.always,
            }))?;
            return Ok(0);
        }
        say!("{}: {}", skill.name, skill.description);
        let folder = if skill.folder.is_empty() { String::new() } else { format!(", in {}", skill.folder) };
        say!("Source: {}{folder}", skill.origin);
        if let Origin::Oci { digest: Some(digest), publisher: Some(publisher), .. } = &skill.origin {
            say!("Registry digest: {digest}");
            say!("Publisher: {publisher} ({})", publisher.fingerprint());
        }
        say!("SHA-256: {}", skill.digest);
        say!("Verdict: {}{}", skill.verdict, if skill.is_forced() { " (forced in)" } else { "" });
        say!("It {}.", one_line(&broker.outlook(&skill).to_string(), usize::MAX));
        say!("{}", section("It asks to:", &describe::manifest(&skill.manifest), "do nothing outside its sandbox"));
        say!("{}", grant(&skill));
        for name in GrantEditor(broker).unset_secrets(&skill)? {
            say!("The secret {name} is not set: skillcell secret set {name} --skill {}", skill.name);
        }
        let tools: Vec<_> =
            skill.tools.iter().flat_map(|tool| tool_lines(tool, broker.risk(&skill, &tool.name))).collect();
        say!("{}", section("Tools:", &tools, "none"));
        describe::scripts(broker, &skill).iter().for_each(|part| say!("{part}"));
        Ok(0)
    }
}

/// What a skill may do now.
pub fn grant(skill: &Record) -> String {
    let granted =
        section("It may:", &describe::permissions(&skill.consent.granted()), "do nothing outside its sandbox");
    let always: Vec<_> = skill.consent.always.iter().map(|target| format!("{target}, without asking")).collect();
    let variables =
        skill.consent.variables.iter().map(|(name, value)| one_line(&format!("{name}={value}"), 300)).collect();
    let more = [("As far as that allows:", always), ("Its scripts get:", variables)];
    let more = more.iter().filter(|(_, lines)| !lines.is_empty()).map(|(heading, lines)| section(heading, lines, ""));
    [granted].into_iter().chain(more).collect::<Vec<_>>().join("\n")
}

fn tool_lines(tool: &ToolSpec, risk: Risk) -> Vec<String> {
    let schema = &tool.input_schema;
    let is_required =
        |name: &str| schema["required"].as_array().is_some_and(|names| names.iter().any(|required| required == name));
    let argument = |(name, property): (&String, &Value)| {
        let kind = property["type"].as_str().or(property["type"][0].as_str()).unwrap_or("JSON");
        let need = if is_required(name) { "" } else { ", optional" };
        format!(
            "    {}",
            one_line(&format!("{name} ({kind}{need}) {}", property["description"].as_str().unwrap_or_default()), 300)
        )
    };
    let heading = format!("{} [risk: {risk}] {}", tool.name, one_line(&tool.description, usize::MAX));
    [heading].into_iter().chain(schema["properties"].as_object().into_iter().flatten().map(argument)).collect()
}
