//! Adds and removes a connector. A draft of its record is tried out, and only then stored.

use skillcell_format::connector::{Definition, Send};
use skillcell_format::{NetRule, Permissions, SkillName};
use skillcell_journal::AuditEvent;
use skillcell_library::{Connection, Consent, Credentials, Record};
use skillcell_policy::{Secret, is_fit_for_secrets};

use crate::{Connectors, Error, Result, Staleness};

impl Connectors<'_> {
    /// The connector that `name` would be once it is added: itself if it is one, or else the bundled `service`.
    pub fn to_add(self, service: &SkillName, name: &SkillName) -> Result<Record> {
        let catalog = self.catalog;
        if catalog.is_reserved(name) {
            return Err(Error::Settings(format!("the name `{name}` is reserved for a part of Skillcell")));
        }
        let owner = match catalog.library.get(name)?.map_or_else(|| catalog.added_connector(name), |it| Ok(Some(it)))? {
            None => return Ok(catalog.new_connector(service, name)?),
            Some(skill) if skill.connector.is_none() => "an installed skill",
            Some(skill) if service == name || skill.connection().is_ok_and(|(_, own)| own.service == *service) => {
                return Ok(catalog.check_record(&skill).map(|()| skill)?);
            }
            Some(_) => "another connector",
        };
        Err(Error::Settings(format!(
            "{owner} is named `{name}`\n  to add it under another name: skillcell connector add {service} --as NAME"
        )))
    }

    /// A connector as it would be if it were set up in this way. `rules` name the addresses of a private network.
    pub fn draft(mut skill: Record, connection: Connection, rules: &[NetRule]) -> Result<Record> {
        let definition = skill.connector.as_ref().ok_or_else(|| Error::NotAConnector(skill.name.clone()))?;
        check(definition, &connection).map_err(Error::Settings)?;
        let bases = definition.all_bases(&connection.base_url);
        let origins = bases.iter().map(|url| url.origin().ascii_serialization().parse::<NetRule>());
        let mut net = origins.collect::<Result<Vec<_>, _>>().map_err(skillcell_library::Error::from)?;
        net.extend_from_slice(rules);
        // What the user gave it for one server does not hold for another.
        if skill.consent.connection.as_ref().is_none_or(|before| before.base_url != connection.base_url) {
            skill.consent = Consent::default();
        }
        skill.consent.add(&Permissions { net, ..Permissions::default() });
        skill.consent.connection = Some(connection);
        Ok(skill.with_enabled_tools())
    }

    /// The credentials that follow from a secret that the user gave a draft.
    pub async fn credentials_from(self, draft: &Record, secret: Secret) -> Result<Credentials> {
        match draft.connection()?.0.auth.exchange {
            Some(_) => self.renew(draft, Credentials { renewal: Some(secret), ..Credentials::default() }).await,
            None => Ok(Credentials { token: Some(secret), ..Credentials::default() }),
        }
    }

    /// A connector's stored credentials, if they are for its draft's hosts. With `renews`, stale ones are renewed.
    pub async fn kept_credentials(self, before: &Record, draft: &Record, renews: bool) -> Result<Credentials> {
        let (name, (_, Connection { base_url, client_id, .. })) = (&draft.name, draft.connection()?);
        match before.connection().is_ok_and(|(_, old)| (&old.base_url, &old.client_id) == (base_url, client_id)) {
            false => Err(Error::Settings(format!("{name} has no token for {base_url}; leave out --keep-token"))),
            true if renews => Ok(self.live_credentials(before, Staleness::ByClock).await?.0),
            true => Ok(self.vault.credentials(before)?.0),
        }
    }

    /// Stores a draft, in place of how the connector was set up before.
    pub fn add(self, draft: &Record, credentials: &Credentials) -> Result<()> {
        self.audit.check_writable()?;
        // The token goes first. It is bound to its hosts, so a crash between the two steps cannot send it to another.
        self.vault.set_credentials(draft, &draft.token_hosts()?, credentials)?;
        self.set_consent(draft, draft.consent.clone(), AuditEvent::Connect(draft.connection()?.1.clone()))
    }

    /// Forgets a connector's credentials and settings. An installed definition stays installed.
    pub fn remove(self, name: &SkillName) -> Result<()> {
        let skill = self.catalog.skill(name)?;
        skill.connector.as_ref().ok_or_else(|| Error::NotAConnector(name.clone()))?;
        self.audit.check_writable()?;
        self.vault.remove(&skill, None)?;
        if skill.is_bundled() || skill.is_remote_server() {
            let library = &self.catalog.library;
            if skill.is_bundled() { library.remove_bundled(&skill) } else { library.remove(name) }?;
            return Ok(self.audit.record(name, AuditEvent::Remove)?);
        }
        let event = AuditEvent::Secret { name: Credentials::token_name(), hosts: Vec::new() };
        self.set_consent(&skill, Consent::default(), event)
    }

    fn set_consent(self, skill: &Record, new: Consent, event: AuditEvent) -> Result<()> {
        self.catalog.library.change_consent(skill, |consent| {
            *consent = new;
            Ok::<_, Error>(())
        })?;
        Ok(self.audit.record(&skill.name, event)?)
    }
}

fn check(definition: &Definition, connection: &Connection) -> Result<(), String> {
    let (Definition { title, auth, .. }, base) = (definition, &connection.base_url);
    Definition::check_base(base)?;
    if let Some(url) = definition.all_bases(base).iter().find(|url| auth.send != Send::None && !is_fit_for_secrets(url))
    {
        return Err(format!("{url} is not HTTPS, and a token is sent in the clear only to this machine"));
    }
    if let Some(unknown) = connection.disabled.iter().find(|&tool| !definition.tools.contains_key(tool)) {
        let tools: Vec<_> = definition.tools.keys().map(String::as_str).collect();
        return Err(format!("{title} has no tool `{unknown}`; it has {}", tools.join(", ")));
    }
    match (&auth.user, &connection.user, &connection.client_id) {
        (.., Some(_)) if auth.oauth.is_none() => Err(format!("{title} has no OAuth sign-in here; give it a token")),
        (Some(what), None, None) => Err(format!("{title} needs --user: {what}")),
        (None, Some(_), _) => Err(format!("{title} has no use for --user")),
        (_, Some(user), _) if user.is_empty() || user.contains(|c: char| c.is_control() || ":/?#".contains(c)) => {
            Err("--user may not be empty, or hold `:`, `/`, `?`, `#` or a control character".to_owned())
        }
        _ => Ok(()),
    }
}
