//! Each fixture holds programs, separated by `---`, for a table with `columns()`.

use std::fmt::Write;

use askdf_program::{Author, FindingKind, Program, Severity};

use crate::columns;

fn programs(fixture: &str) -> impl Iterator<Item = &str> {
    fixture.split("\n---\n").map(str::trim_end)
}

/// Wraps statements in a function with the comments that the check asks for.
fn function(body: &str) -> Program {
    let body = body.replace('\n', "\n    ");
    Program::parse(&format!("def solution(df):\n    # PLAN: Test.\n    # COMPUTE: all\n    {body}\n"))
}

fn report(text: &str) -> Result<String, std::fmt::Error> {
    let program = Program::parse(text);
    let mut report = format!("{text}\n");
    for step in program.steps() {
        writeln!(
            report,
            "> step {} {:?}, lines {:?}, sets {:?}",
            step.tag, step.comment, step.lines, step.variable
        )?;
    }
    let for_user = program.check(&columns(), Author::User);
    for (finding, for_user) in program.check(&columns(), Author::Model).iter().zip(for_user) {
        let severity = if for_user.severity == finding.severity { "error" } else { "error (user: warning)" };
        writeln!(report, "> {severity} at {:?}: {}", &text[finding.range.clone()], finding.message)?;
        if let Some(fix) = &finding.fix {
            writeln!(report, ">   {}: {:?} -> {:?}", fix.title, &text[fix.range.clone()], fix.text)?;
        }
        if let FindingKind::UnknownColumn { respelt: Some(name), .. } = &finding.kind {
            writeln!(report, ">   only a respelling of {name:?}")?;
        }
    }
    for test in program.cell_tests() {
        let not = if test.negated { "not " } else { "" };
        let raw = if test.raw_column { "" } else { " (transformed)" };
        writeln!(report, "> tests {}{raw} {not}{:?} {}", test.column, test.test, &text[test.range])?;
    }
    writeln!(report, "> needs {:?}", program.columns_needed(&columns()))?;
    Ok(report)
}

#[test]
fn fixtures() {
    insta::glob!("fixtures/*.txt", |path| {
        let fixture = std::fs::read_to_string(path).unwrap();
        let reports: Vec<String> = programs(&fixture).map(|text| report(text).unwrap()).collect();
        insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!(reports.join("\n")) });
    });
}

#[test]
fn line_ends_change_nothing() {
    let summary = |text: &str| {
        let program = Program::parse(text);
        let steps: Vec<_> =
            program.steps().iter().map(|step| (step.comment.clone(), step.lines.clone())).collect();
        let messages: Vec<_> =
            program.check(&columns(), Author::Model).into_iter().map(|found| found.message).collect();
        (program.plan().map(str::to_owned), steps, messages, program.columns_needed(&columns()))
    };
    for text in
        programs(include_str!("fixtures/steps.txt")).chain(programs(include_str!("fixtures/comments.txt")))
    {
        assert_eq!(summary(text), summary(&text.replace('\n', "\r\n")), "{text}");
        assert_eq!(summary(text), summary(&text.replace('\n', "\r")), "{text}");
    }
}

#[test]
fn a_wrong_name_is_caught_wherever_a_column_belongs() {
    for body in [
        "rows = df[df['Qty'] > 1]\nreturn [rows['X'].sum()]",
        "return df[['Qty', 'X']]",
        "return [df.X.sum()]",
        "return df.groupby('X').size()",
        "return df.groupby(by=['Region', 'X'])['Qty'].sum()",
        "return df.groupby('Region')['X'].sum()",
        "return df.groupby('Region').agg({'X': 'sum'})",
        "return df.groupby('Region').agg(total=('X', 'sum'))",
        "return df.nlargest(3, 'X')",
        "return df.nsmallest(3, columns=['X'])",
        "return df.sort_values('X', ascending=False)",
        "return df.dropna().drop_duplicates(subset=['X'])",
        "return [df.duplicated('X').sum()]",
        "return df.loc[df['Qty'] > 1, 'X']",
        "return [df.at[0, 'X']]",
        "return [df.loc[df['Qty'].idxmax(), 'X']]",
        "row = df.loc[df['Qty'].idxmax()]\nreturn [row['X']]",
        "return [df.sort_values('Qty').reset_index(drop=True).iloc[0]['X']]",
        "return df.pivot_table(index='Region', values='X')",
        "return df.set_index('X')",
        "return df.drop(columns='X')",
        "return df.apply(lambda row: row['X'], axis=1)",
        "return [row['X'] for _, row in df.iterrows()]",
        "df['X'] = to_number(df['X'])\nreturn df",
        "name = 'X'\nreturn df[name]",
        "if len(df):\n    return df['X']\nreturn []",
    ] {
        let kinds: Vec<_> =
            function(body).check(&columns(), Author::Model).into_iter().map(|found| found.kind).collect();
        assert_eq!(kinds, [FindingKind::UnknownColumn { name: "X".into(), respelt: None }], "{body}");
    }
}

#[test]
fn new_columns_and_other_labels_raise_no_alarm() {
    for body in [
        "df['revenue'] = df['Qty'] * df['Unit Price']\nreturn df.groupby('Region')['revenue'].sum()",
        "df.loc[df['Qty'] > 1, 'big'] = True\nreturn df['big']",
        "df[['a', 'b']] = df['Product'].str.split(' ', expand=True)\nreturn df['b']",
        "rows = df.assign(a=1, b=lambda d: d['a'])\nreturn rows['b']",
        "stats = df.groupby('Region')['Sales'].agg(['mean', 'count'])\nstats = stats[stats['count'] >= 10]\nreturn [stats['mean'].idxmax()]",
        "means = df.groupby('Region')['Sales'].mean()\nreturn [means['a'] - means['b'], means[['a', 'b']].idxmax()]",
        "return df.groupby('Region').agg(total=('Sales', 'sum')).sort_values('total')",
        "return df.groupby('Region').size().reset_index(name='n').nlargest(1, 'n')",
        "return df['Region'].value_counts().reset_index()['count']",
        "return df.reset_index()['index']",
        "return df.rename(columns={'Qty': 'units'})['units']",
        "return df.rename(columns=str.lower)['qty']",
        "df.rename(columns=str.lower, inplace=True)\nreturn df['qty']",
        "df.columns = df.columns.str.lower()\nreturn df['qty']",
        "df.insert(0, 'n', 1)\nreturn df['n']",
        "return df.merge(df, on='Order')['Qty_x']",
        "return df.pivot_table(index='Date', columns='Region', values='Sales')['West']",
        "return df.set_index('Region').loc['West', 'Sales']",
        "return df.set_index(['Region', 'Product']).loc['West', 'Lamp']",
        "return df.describe()['Qty']['mean']",
        "return df.T['West']",
        "return df.apply(lambda column: column['West'])",
        "return df.sort_values('West', axis=1)",
        "return df['Bonus'] if 'Bonus' in df.columns else []",
        "try:\n    return df['Bonus']\nexcept KeyError:\n    return []",
        "for name in ['Qty']:\n    df[name + '2'] = 1\nreturn df['Qty2']",
        "def double(df):\n    return df['twice']\ndf['twice'] = df['Qty'] * 2\nreturn double(df)",
        "df = df['Region'].value_counts()\nreturn [df['West']]",
        "rows = df\nif len(df):\n    rows = df['Region'].value_counts()\nreturn [rows['West']]",
        "return [df['k'] for df in [{'k': len(df)}]]",
    ] {
        assert_eq!(function(body).check(&columns(), Author::Model), [], "{body}");
    }
}

#[test]
fn ordinary_programs_need_only_their_columns() {
    for (body, needed) in [
        ("return [len(df), df.shape[0]]", "Order"),
        ("return [df.loc[df['Sales'].idxmax(), 'Region']]", "Region Sales"),
        (
            "rows = df[(df['Qty'] > 1) & ~df['Paid']]\nreturn rows.groupby('Region')['Sales'].sum()",
            "Region Qty Sales Paid",
        ),
        ("return df.groupby(df['Date'].dt.year)['Sales'].sum()", "Date Sales"),
        ("return df.groupby(['Region', 'Product']).size()", "Region Product"),
        ("return df.groupby('Region', as_index=False).agg(n=('Qty', 'sum'))", "Region Qty"),
        ("return df.groupby('Region')[['Qty', 'Sales']].sum()", "Region Qty Sales"),
        (
            "df['net'] = df['Sales'] / df['Qty']\nreturn list(df.nlargest(3, 'net')['Order'])",
            "Order Qty Sales",
        ),
        ("df.loc[df['Paid'], 'Qty'] = 0\nreturn [len(df)]", "Qty Paid"),
        ("return df[['Qty', 'Sales']].dropna().corr()", "Qty Sales"),
        ("return [df.dropna(subset=['Qty']).duplicated('Region').sum()]", "Region Qty"),
        ("return [df.sort_values('Date')['Sales'].iloc[-1]]", "Date Sales"),
        (
            "names = ['West']\nrows = df[df.Region.isin(names)]\nif rows.empty:\n    return []\nreturn [len(rows)]",
            "Region",
        ),
    ] {
        assert_eq!(
            function(body).columns_needed(&columns()).map(|names| names.join(" ")).as_deref(),
            Some(needed),
            "{body}"
        );
    }
}

#[test]
fn programs_that_can_see_unnamed_columns_need_them_all() {
    for body in [
        "return df[df['Qty'] > 1]",
        "return [df.loc[df['Qty'].idxmax()]]",
        "row = df.loc[df['Sales'].idxmax()]\nreturn [row['Order']]",
        "return df.loc[0, ['Order', 'Sales']]",
        "return [df.set_index('Qty').loc[1, 'Order']]",
        "return [df.duplicated().sum()]",
        "return [len(df.dropna())]",
        "return [len(df.drop_duplicates())]",
        "return [len(df.dropna(subset=None))]",
        "return [df.iloc[0, 2]]",
        "return [df.iloc[0].iloc[2]]",
        "return [df.iloc[0][2]]",
        "return [len(df.iloc[0])]",
        "return [len(df.iloc[0][1:])]",
        "return df.loc[:, 'Date':'Qty']",
        "return [df.shape[1]]",
        "return [df.size]",
        "return list(df)",
        "return [len(df.columns)]",
        "return [df.isna().sum().idxmax()]",
        "return df.groupby('Region').sum()['Qty']",
        "return df.groupby('Region').agg('sum')",
        "return df.groupby('Region')[['Qty']].obj",
        "return [len(df.query('Qty > 1'))]",
        "return df[['Qty']].query('Qty > @df.Sales')",
        "return df.loc[lambda d: d.duplicated()]['Qty']",
        "return df.loc[pd.DataFrame.duplicated]['Qty']",
        "return df.assign(n=pd.DataFrame.duplicated)['n']",
        "return [df[name].sum() for name in ['Qty', 'Sales']]",
        "names = ['Qty']\nnames.append('Sales')\nreturn df[names]",
        "names = ['Qty']\nmore = names\nmore += ['Sales']\nreturn df[names]",
        "name = 'Qty'\nif len(df):\n    name = 'Sales'\nreturn df[name]",
        "both = {'all': df}\nreturn [len(both['all'].dropna())]",
        "rows = 0\nlater = lambda: len(rows.dropna())\nrows = df\nreturn [later()]",
        "return [(lambda df=df: len(df.dropna()))()]",
        "return [len(df), len(locals()['df'].dropna())]",
        "return [f'{df}']",
        "return df['Missing']",
    ] {
        assert_eq!(function(body).columns_needed(&columns()), None, "{body}");
    }
}

#[test]
fn a_result_must_come_from_the_table() {
    let is_constant = |body| {
        function(body).check(&columns(), Author::User).iter().any(|found| found.kind == FindingKind::Constant)
    };
    for body in [
        "return ['West']",
        "rows = df[df['Qty'] > 1]\nreturn [12]",
        "count = len(df)\ncount = 12\nreturn [count]",
        "df = pd.DataFrame({'Qty': [1]})\nreturn df",
        "def unused():\n    return df\nreturn [1]",
    ] {
        assert!(is_constant(body), "{body}");
    }
    for body in [
        "if len(df) > 3:\n    return ['yes']\nreturn ['no']",
        "answer = 'no'\nif len(df) > 3:\n    answer = 'yes'\nreturn [answer]",
        "found = []\nfor region in df['Region']:\n    found.append(region)\nreturn found",
        "count = 0\nfor _ in df.index:\n    count += 1\nreturn [count]",
        "totals = {}\ntotals['all'] = len(df)\nreturn list(totals.values())",
        "def count():\n    return len(df)\nreturn [count()]",
        "low, high = df['Qty'].min(), df['Qty'].max()\nreturn [high]",
        "return [f'{len(df)} rows']",
    ] {
        assert!(!is_constant(body), "{body}");
    }
}

#[test]
fn deep_nesting_is_an_error_and_no_crash() {
    for body in [
        format!("return {}df{}", "[".repeat(2000), "]".repeat(2000)),
        format!("return df{}", ".head()".repeat(2000)),
    ] {
        let findings = function(&body).check(&columns(), Author::User);
        assert_eq!(
            (findings.len(), findings[0].severity, &findings[0].kind),
            (1, Severity::Error, &FindingKind::Syntax)
        );
    }
}

#[test]
fn names_are_found_under_the_cursor() {
    let program =
        function("rows = df[df.Region == 'Date'].query('Qty > 1')\nreturn [rows['Unit Price'].size()]");
    let at = |text: &str| program.text().rfind(text).unwrap();
    let columns = columns();
    assert_eq!(program.columns_named(&columns), ["Region", "Qty", "Unit Price"]);
    assert_eq!(program.column_at(&columns, at("Price")).map(|found| found.0), Some("Unit Price"));
    assert_eq!(program.column_at(&columns, at("Date")), None);
    assert_eq!(program.variable_at(at("ows[")), Some(("rows", at("rows")..at("['Unit"))));
}

#[test]
fn a_refusal_is_a_plan_without_code() {
    for text in [
        "def solution(df):\n    # PLAN: No answer: no ages.",
        "def solution(df):\n    # PLAN: No answer: no ages.\n",
    ] {
        assert_eq!(Program::parse(text).plan(), Some("No answer: no ages."));
    }
}
