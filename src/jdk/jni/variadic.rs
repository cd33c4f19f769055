//! C's variable arguments, as the System V ABI for x86-64 lays them out.

/// Defines a variadic C function that passes its `fixed` arguments on to `target`, followed by a `va_list` in
/// `register`. Stable Rust cannot write one in any other way.
macro_rules! variadic {
    ($(#[$attribute:meta])* fn $name:ident = $target:path, $fixed:literal, $register:literal) => {
        $(#[$attribute])*
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            std::arch::naked_asm!(
                // The saved registers take 176 bytes, and the list 24.
                "sub rsp, 200",
                "mov [rsp], rdi; mov [rsp + 8], rsi; mov [rsp + 16], rdx",
                "mov [rsp + 24], rcx; mov [rsp + 32], r8; mov [rsp + 40], r9",
                ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
                "movaps [rsp + 48 + 16 * \\n], xmm\\n",
                ".endr",
                "mov dword ptr [rsp + 176], 8 * {fixed}",
                "mov dword ptr [rsp + 180], 48",
                "lea rax, [rsp + 208]; mov [rsp + 184], rax",
                "mov [rsp + 192], rsp",
                concat!("lea ", $register, ", [rsp + 176]"),
                "call {target}",
                "add rsp, 200",
                "ret",
                fixed = const $fixed,
                target = sym $target,
            )
        }
    };
}

const GENERAL_END: u32 = 48;
const FLOATING_END: u32 = 176;

/// What a `va_list` points to.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct VaList {
    general_offset: u32,
    floating_offset: u32,
    stack: *const usize,
    registers: *const usize,
}

impl VaList {
    /// The bits of the next argument, which is an integer, a pointer or a double.
    ///
    /// # Safety
    /// The list must have another argument, of this class.
    pub unsafe fn take(&mut self, is_floating: bool) -> usize {
        let (offset, end, step) = match is_floating {
            true => (&mut self.floating_offset, FLOATING_END, 16),
            false => (&mut self.general_offset, GENERAL_END, 8),
        };
        let place = if *offset < end {
            *offset += step;
            self.registers.wrapping_byte_add((*offset - step) as usize)
        } else {
            self.stack = self.stack.wrapping_add(1);
            self.stack.wrapping_sub(1)
        };
        // SAFETY: the caller's promise.
        unsafe { place.read() }
    }
}
