//! `java.lang.invoke`: the VM's half of method handles, and the linking of call sites and dynamic constants.

mod direct;
mod link;
pub mod member_name;

pub use link::{link_call_site, link_handle_call, resolve_constant};

/// What a method handle does with its member (JVMS 5.4.3.5).
mod reference_kind {
    pub const GET_FIELD: u8 = 1;
    pub const GET_STATIC: u8 = 2;
    pub const PUT_FIELD: u8 = 3;
    pub const PUT_STATIC: u8 = 4;
    pub const INVOKE_VIRTUAL: u8 = 5;
    pub const INVOKE_STATIC: u8 = 6;
    pub const INVOKE_SPECIAL: u8 = 7;
    pub const NEW_INVOKE_SPECIAL: u8 = 8;
    pub const INVOKE_INTERFACE: u8 = 9;
}
