// As nested.c.
#[no_mangle]
pub static mut SINK: u32 = 0;

mod shapes {
    #[inline(always)]
    pub fn innermost() {
        unsafe { super::SINK = 0x5eed } // in innermost
    }
}

#[inline(always)]
fn middle() {
    shapes::innermost() // in middle
}

#[no_mangle]
#[inline(never)]
pub fn real() {
    middle() // in real
}

fn main() {
    real(); // in main
    std::process::exit(unsafe { std::ptr::read_volatile(std::ptr::addr_of!(SINK)) } as i32)
}
