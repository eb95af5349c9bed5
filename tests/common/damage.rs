//! Seeded damage for the tests of parsers. For a long campaign, set `TILERAST_MUTATIONS` to the mutants of each file.

/// Numbers at the edges of what parsers of text expect.
const NUMBERS: &str =
    "0 1 2 -1 255 65536 4294967295 4294967296 18446744073709551615 -9223372036854775808 1e308 1e39 1e-320 nan 0.5";
const WORDS: [&[u8]; 7] =
    [b"\xff\xff\xff\xff", b"\0\0\0\0", b"\xff\xff\xff\x7f", b"\0\0\x80\x7f", b"\n", b"\"", b" 0 "];
const CUTS: usize = 24;

/// SplitMix64, so that every run sees the same numbers.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, end: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ mixed >> 31) % end.max(1) as u64) as usize
    }

    fn mutate(&mut self, file: &mut Vec<u8>) {
        let (at, word) = (self.below(file.len()), WORDS[self.below(WORDS.len())]);
        let span = |length: usize| at..file.len().min(at + length);
        let (replaced, with) = match self.below(14) {
            0 => (at..file.len(), Vec::new()),
            1 => (span(1 + self.below(12)), Vec::new()),
            2 => (at..at, file[self.below(at)..at].to_vec()),
            3 => (at..at, word.into()),
            4 => Some(span(self.below(200))).map(|span| (span.clone(), vec![word[0]; span.len()])).unwrap(),
            5..8 => (span(word.len()), word.into()),
            8 => (span(1), file[span(1)].iter().map(|byte| byte ^ 1 << self.below(8)).collect()),
            9 => (span(1), vec![self.below(256) as u8]),
            _ => {
                let start = at + file[at..].iter().position(u8::is_ascii_digit).unwrap_or(0);
                let digits = file[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
                let numbers: Vec<_> = NUMBERS.split(' ').collect();
                (start..start + digits, numbers[self.below(numbers.len())].into())
            }
        };
        file.splice(replaced, with);
    }
}

/// A file cut off at many lengths, and then its mutants, each with a description.
pub fn damaged(file: &[u8], usual_mutants: u64) -> impl Iterator<Item = (String, Vec<u8>)> {
    let count = std::env::var("TILERAST_MUTATIONS").map_or(usual_mutants, |count| count.parse().unwrap());
    let lengths = (0..file.len()).rev().step_by(file.len().div_ceil(CUTS));
    let mutants = (0..count).map(|seed| {
        let (mut random, mut mutant) = (Random(seed), file.to_vec());
        (0..=random.below(3)).for_each(|_| random.mutate(&mut mutant));
        (format!("seed {seed}"), mutant)
    });
    lengths.map(|length| (format!("cut to {length} bytes"), file[..length].to_vec())).chain(mutants)
}
