//! For the calls that an install makes before anything is granted.

use async_trait::async_trait;
use skillcell_format::SkillName;
use skillcell_policy::{Denial, Effect};
use skillcell_sandbox::{Hook, Pending};

/// The hook of a call that has been granted nothing.
pub(crate) struct NoEffects(pub(crate) SkillName);

#[async_trait]
impl Hook for NoEffects {
    async fn before(&self, pending: Pending<'_>) -> Result<(), Denial> {
        Err(Denial {
            skill: self.0.to_string(),
            attempt: pending.effect.to_string(),
            rule: "it is not installed yet".to_owned(),
            remedy: None,
        })
    }

    fn after(&self, _: &Effect) {}

    fn spare_name(&self) -> String {
        crate::undo::spare_name(&crate::new_id())
    }

    fn denied(&self, _: Denial) {}

    fn reading_private_data(&self) {}

    fn holds_private_data(&self) -> bool {
        false
    }
}
