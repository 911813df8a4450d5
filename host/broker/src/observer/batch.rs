//! Puts all the changes of one native program to the user as one question.

use std::collections::BTreeMap;
use std::path::Path;

use skillcell_engine::Pending;
use skillcell_format::sha256;
use skillcell_policy::{Denial, Effect, Reason, Target};

use super::Observer;
use crate::diff;

/// Past this many bytes of diffs, the further files are only named.
const MAX_SHOWN_BYTES: usize = 4 << 20;

impl Observer {
    pub(super) async fn approve_all(&self, changes: &[Pending<'_>]) -> Result<(), Denial> {
        // A loss needs a yes of its own, so it is left out of the first question.
        let reason =
            |change: &Pending| self.reason_to_ask(&Pending { keeps_content: true, ..*change }, change.runs_later);
        let is_loss = |change: &&Pending| self.unkept(change).is_some();
        if !changes.iter().any(|change| reason(change).is_some() || is_loss(&change)) {
            return Ok(());
        }
        self.permit.give_back();
        let approved = async {
            // An answer to the question before may settle this one.
            let _asking = self.session.state.asking.lock().await;
            let open: Vec<_> = changes.iter().filter_map(|change| Some((change, reason(change)?))).collect();
            if let Some((first, reason)) = open.first() {
                let open: Vec<_> = open.iter().map(|(change, _)| *change).collect();
                let (effects, targets) = summarise(&open);
                let whole = Pending { effect: &effects[0], along: &effects[1..], ..**first };
                self.ask_about(&whole, reason, targets, &|| describe(&open)).await?;
            }
            for loss in changes.iter().filter(is_loss) {
                let reason = Reason::Irreversible(loss.effect.paths()[0].to_owned());
                self.ask_about(loss, &reason, Vec::new(), &|| describe(&[loss])).await?;
            }
            Ok(())
        };
        let approved = approved.await;
        // That yes was for this program's deletes alone.
        self.seen.lock().deletes.clear();
        self.permit.take().await;
        approved
    }
}

/// The effects to show, with one for each folder of git's data or of installed code, and what a lasting yes would cover.
fn summarise(changes: &[&Pending]) -> (Vec<Effect>, Vec<Target>) {
    let whole = |folder: &Path| Effect::Write { path: folder.to_owned() };
    let mut effects: Vec<_> =
        changes.iter().map(|change| change.part_of.map_or_else(|| change.effect.clone(), whole)).collect();
    effects.dedup();
    let targets = effects.iter().flat_map(|effect| Target::of(effect, None)).collect();
    (effects, targets)
}

/// A digest of every change, shown or not, and the diffs.
fn describe(changes: &[&Pending]) -> (String, Option<String>) {
    let (mut digests, mut shown, mut counts) = (String::new(), String::new(), BTreeMap::<&Path, usize>::new());
    for &&Pending { effect, draft, part_of, .. } in changes {
        let link = draft.and_then(|draft| draft.read_link().ok()).map(|target| format!("It is a link to {target:?}."));
        digests += &diff::fingerprint(effect, draft, link.as_deref(), effect.to_string().as_bytes());
        match (part_of, effect) {
            (Some(folder), _) => *counts.entry(folder).or_default() += 1,
            (None, Effect::Write { path }) => {
                let diff = match shown.len() < MAX_SHOWN_BYTES {
                    true => link.or_else(|| diff::of(effect, draft)).unwrap_or_default(),
                    false => "The diffs above are too long for this one to be shown too.".to_owned(),
                };
                shown += &format!("+++ {path:?}\n{}\n", diff.trim_end());
            }
            _ => {}
        }
    }
    shown.extend(
        counts.iter().map(|(folder, count)| format!("+++ {folder:?}\nFiles and folders that change in it: {count}.\n")),
    );
    (sha256(digests.as_bytes()), Some(shown).filter(|shown| !shown.is_empty()))
}
