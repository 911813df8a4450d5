//! The variables that awk itself reads or sets. Each has a fixed slot among the globals.

macro_rules! slots {
    ($($name:ident)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Slot { $($name),* }
        $(pub const $name: usize = Slot::$name as usize;)*
        pub const NAMES: &[&str] = &[$(stringify!($name)),*];
    };
}

slots! {
    NF FS RS OFS ORS CONVFMT OFMT FPAT FIELDWIDTHS IGNORECASE
    NR FNR FILENAME SUBSEP RSTART RLENGTH ARGC ARGV ENVIRON RT ERRNO ARGIND PROCINFO
}

/// Whether the machine must act when a program assigns to this slot.
pub fn is_watched(slot: usize) -> bool {
    slot < NR
}

pub fn is_gawk_only(slot: usize) -> bool {
    matches!(slot, FPAT | FIELDWIDTHS | IGNORECASE | RT | ERRNO | ARGIND | PROCINFO)
}
