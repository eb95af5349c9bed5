//! Just enough of well-known text, versions 1 and 2, to find a coordinate system's name and codes.

/// `KEYWORD[item, item, ...]`.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    keyword: &'a str,
    inside: &'a str,
}

impl<'a> Node<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (keyword, rest) = text.trim().split_once(['[', '('])?;
        let is_word = keyword.trim_end().chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        is_word.then_some(Self { keyword: keyword.trim_end(), inside: rest.strip_suffix([']', ')'])? })
    }

    fn is(self, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| keyword.eq_ignore_ascii_case(self.keyword))
    }

    /// The items, split at the commas outside quotes and brackets.
    fn items(self) -> impl Iterator<Item = &'a str> {
        let (mut depth, mut is_quoted) = (0_isize, false);
        let ends_item = move |c| {
            match c {
                '"' => is_quoted = !is_quoted,
                '[' | '(' if !is_quoted => depth += 1,
                ']' | ')' if !is_quoted => depth -= 1,
                _ => {}
            }
            c == ',' && depth == 0 && !is_quoted
        };
        self.inside.split(ends_item).map(|item| item.trim().trim_matches('"'))
    }

    fn children(self) -> impl Iterator<Item = Self> {
        self.items().filter_map(Self::parse)
    }

    pub fn name(self) -> Option<&'a str> {
        self.items().next()
    }

    /// This node's own EPSG code, and not that of a datum or a unit inside it.
    pub fn epsg(self) -> Option<u32> {
        self.children().filter(|child| child.is(&["AUTHORITY", "ID"])).find_map(|id| {
            let mut items = id.items();
            items.next().filter(|authority| authority.eq_ignore_ascii_case("EPSG")).and(items.next()?.parse().ok())
        })
    }

    fn is_compound(self) -> bool {
        self.is(&["COMPD_CS", "COMPOUNDCRS"])
    }

    /// The system of x and y.
    pub fn horizontal(self) -> Self {
        let part = self.is_compound().then(|| self.children().next()).flatten().unwrap_or(self);
        part.is(&["BOUNDCRS"]).then(|| part.children().next()?.children().next()).flatten().unwrap_or(part)
    }

    /// The system of z, if there is one apart.
    pub fn vertical(self) -> Option<Self> {
        self.children().find(|child| self.is_compound() && child.is(&["VERT_CS", "VERTCRS", "VERTICALCRS"]))
    }

    /// Whether the keyword is that of a whole coordinate system.
    pub fn is_system(self) -> bool {
        ["CS", "CRS"].iter().any(|ending| self.keyword.to_ascii_uppercase().ends_with(ending))
    }

    pub fn is_projected(self) -> bool {
        self.is(&["PROJCS", "PROJCRS", "PROJECTEDCRS"])
    }

    pub fn is_geographic(self) -> bool {
        self.is(&["GEOGCS", "GEOGCRS", "GEOGRAPHICCRS"])
    }
}
