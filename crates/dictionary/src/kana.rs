//! Sounds, whichever script spells them.

/// A hiragana letter, its katakana twin, or the length mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kana(pub(crate) u8);

impl Kana {
    /// One more than the highest [`Kana::number`].
    pub const COUNT: usize = 88;
    /// Stands for all of a word whose reading is not known.
    pub const UNKNOWN: Kana = Kana(0);
    pub(crate) const LONG: Kana = Kana(87);

    /// The sound of a character, if it is kana.
    #[inline]
    pub fn of(c: char) -> Option<Kana> {
        let after = |first: char| Kana((u32::from(c) - u32::from(first)) as u8 + 1);
        match c {
            'ぁ'..='ゖ' => Some(after('ぁ')),
            'ァ'..='ヶ' => Some(after('ァ')),
            'ー' | '〜' => Some(Kana::LONG),
            _ => None,
        }
    }

    /// Its place in Unicode's order, from 1.
    pub fn number(self) -> usize {
        self.0.into()
    }

    /// Whether they can spell the same sound, as the ends of きょー and きょう do.
    #[inline]
    pub fn sounds_like(self, other: Kana) -> bool {
        // ぁ to お come first.
        let lengthens = |mark: Kana, vowel: Kana| mark == Kana::LONG && (1..=10).contains(&vowel.0);
        self == other && self != Kana::UNKNOWN || lengthens(self, other) || lengthens(other, self)
    }
}
