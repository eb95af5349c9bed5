// The order of points' values. Twin of `ValueType::rank` in src/scene/value.rs.

const SIGN = 0x80000000u;

fn rank_of_value(bits: u32, is_float: bool, mask: u32) -> u32 {
    return select(bits, SIGN - bits, is_float & (bits >= SIGN)) ^ mask;
}
