"""Generated tables in the style of official statistics and open government data. All figures are invented."""

from random import Random

from business_columns import (
    CENTS,
    PERCENT,
    TENTHS,
    TIME,
    WHOLE,
    Column,
    Row,
    Table,
    after,
    cycle,
    flag,
    lookup,
    monthly,
    only,
    person,
    phrase,
    pick,
    real,
    rival,
    scaled,
    serial,
    shifted,
    skewed,
    tags,
    when,
    whole,
)

GROUPED = "{:,.0f}"
WHOLE_DOLLARS = "${:,.0f}"
US_DATE = "{:%m/%d/%Y}"

COUNTRIES_BY_CONTINENT = {
    "Africa": "Algeria|Angola|Benin|Botswana|Burundi|Cameroon|Chad|Egypt|Ethiopia|Gabon|Ghana|Kenya|Liberia|"
    "Libya|Madagascar|Malawi|Mali|Morocco|Mozambique|Namibia|Nigeria|Rwanda|Senegal|Somalia|South Africa|"
    "Tanzania|Togo|Tunisia|Uganda|Zambia|Zimbabwe",
    "Americas": "Argentina|Belize|Bolivia|Brazil|Canada|Chile|Colombia|Costa Rica|Cuba|Ecuador|El Salvador|"
    "Guatemala|Guyana|Haiti|Honduras|Jamaica|Mexico|Nicaragua|Panama|Paraguay|Peru|United States|Uruguay",
    "Asia": "Bangladesh|Bhutan|Cambodia|China|India|Indonesia|Iran|Iraq|Israel|Japan|Jordan|Kazakhstan|"
    "Kuwait|Laos|Lebanon|Malaysia|Mongolia|Nepal|Oman|Pakistan|Philippines|Qatar|Saudi Arabia|Singapore|"
    "South Korea|Sri Lanka|Thailand|Uzbekistan|Vietnam",
    "Europe": "Albania|Austria|Belgium|Bulgaria|Croatia|Czechia|Denmark|Estonia|Finland|France|Germany|"
    "Greece|Hungary|Iceland|Ireland|Italy|Latvia|Lithuania|Malta|Netherlands|Norway|Poland|Portugal|"
    "Romania|Serbia|Slovakia|Slovenia|Spain|Sweden|Switzerland|Ukraine|United Kingdom",
    "Oceania": "Australia|Fiji|New Zealand|Papua New Guinea|Samoa|Tonga|Vanuatu",
}
CONTINENT_OF = {
    country: continent for continent, names in COUNTRIES_BY_CONTINENT.items() for country in names.split("|")
}
COUNTRIES = "|".join(sorted(CONTINENT_OF))
ECONOMIES = (
    "Brazil|Canada|Chile|China|Egypt|France|Germany|India|Indonesia|Japan|Kenya|Mexico|Nigeria|Poland|"
    "Spain|Vietnam"
)
STATES = (
    "Arizona|California|Colorado|Florida|Georgia|Illinois|Maine|Michigan|Minnesota|Nevada|New York|Ohio|"
    "Oregon|Pennsylvania|Texas|Virginia"
)
CITIES = "Austin|Dallas|Houston|Fresno|Oakland|San Diego|Miami|Orlando|Tampa|Cleveland|Columbus|Buffalo"
PLACE_STARTS = "Alder|Birch|Clay|Deer|Elm|Fair|Glen|Hazel|Iron|Kings|Lake|Maple|North|Oak|Pine|Red|Stone|West"
PLACE_ENDS = "bridge|brook|bury|dale|field|ford|haven|hurst|mont|port|ridge|ton|view|ville|wood"


def years(header: str, first: int, every: int) -> Column:
    """Consecutive years, each for `every` rows."""
    return Column(header, lambda row: first + row.number // every)


def places(header: str, endings: str = "") -> Column:
    """A different invented place in each row, followed by one of the endings."""
    names = [start + end for start in PLACE_STARTS.split("|") for end in PLACE_ENDS.split("|")]
    Random(header).shuffle(names)
    options = endings.split("|")
    return Column(header, lambda row: f"{names[row.number]} {row.random.choice(options)}".strip())


def steady(header: str, entity: str, low: float, high: float, form: str = WHOLE) -> Column:
    """Close to a level of the entity's own, as a population is from year to year."""

    def draw(row: Row) -> float:
        level: float = low * (high / low) ** Random(header + row[entity]).random()
        return level * row.random.uniform(0.95, 1.05)

    return Column(header, draw, form)


def summed(header: str, *sources: str, form: str = WHOLE) -> Column:
    return Column(header, lambda row: sum(round(row[source]) for source in sources), form)


def continent(header: str, source: str) -> Column:
    return Column(header, lambda row: CONTINENT_OF[row[source]])


TABLES = [
    Table(
        "country_indicators",
        192,
        [
            cycle("Country Name", ECONOMIES),
            continent("Region", "Country Name"),
            years("Year", 2012, 16),
            steady("Population (millions)", "Country Name", 15, 900, TENTHS),
            steady("GDP (current US$ bn)", "Country Name", 90, 9000, TENTHS),
            Column(
                "GDP per capita (US$)",
                lambda row: 1000 * row["GDP (current US$ bn)"] / row["Population (millions)"],
                WHOLE,
            ),
            real("GDP growth (annual %)", -5, 10),
            skewed("CPI inflation (annual %)", 3.5, TENTHS),
            real("Life expectancy at birth (years)", 58, 86),
            real("Urban population (% of total)", 25, 95),
            real("Gini index", 26, 56, gaps=0.25),
            real("Central govt debt (% of GDP)", 15, 150, gaps=0.08),
        ],
    ),
    Table(
        "emissions_by_year_wide",
        122,
        [
            cycle("country", COUNTRIES),
            continent("continent", "country"),
            pick("income_group", "Upper middle|High|Lower middle|Low"),
            flag("net_zero_pledge", 0.55),
            skewed("pop_2022_m", 20, TENTHS),
            skewed("co2_mt_1990", 70, TENTHS, 0.1),
            scaled("co2_mt_2000", "co2_mt_1990", 0.8, 1.5, TENTHS),
            scaled("co2_mt_2010", "co2_mt_2000", 0.8, 1.5, TENTHS),
            scaled("co2_mt_2019", "co2_mt_2010", 0.8, 1.3, TENTHS),
            scaled("co2_mt_2020", "co2_mt_2019", 0.85, 1.04, TENTHS),
            scaled("co2_mt_2022", "co2_mt_2020", 0.95, 1.15, TENTHS),
            scaled("ch4_mtco2e_2022", "co2_mt_2022", 0.1, 0.7, TENTHS),
            real("renewables_share_pct", 1, 85),
        ],
    ),
    Table(
        "county_age_structure",
        240,
        [
            serial("GEOID", start=20001),
            places("CTYNAME", "County"),
            pick("STNAME", "Texas|Georgia|Kansas|Ohio|Iowa|Oregon"),
            pick("METRO_STATUS", "Rural|Metro|Micro"),
            skewed("AGE0_4", 3200, WHOLE),
            scaled("AGE5_17", "AGE0_4", 2.2, 3.2, WHOLE),
            scaled("AGE18_24", "AGE0_4", 1, 2.2, WHOLE),
            scaled("AGE25_44", "AGE0_4", 3.4, 5, WHOLE),
            scaled("AGE45_64", "AGE0_4", 3.4, 5.2, WHOLE),
            scaled("AGE65PLUS", "AGE0_4", 1.8, 4.6, WHOLE),
            summed("POP_2023", "AGE0_4", "AGE5_17", "AGE18_24", "AGE25_44", "AGE45_64", "AGE65PLUS"),
            scaled("POP_2010", "POP_2023", 0.8, 1.12, WHOLE),
            scaled("TOT_FEMALE", "POP_2023", 0.48, 0.53, WHOLE),
            Column("TOT_MALE", lambda row: row["POP_2023"] - round(row["TOT_FEMALE"])),
            real("MEDIAN_AGE", 30, 52),
            scaled("BIRTHS", "POP_2023", 0.008, 0.015, WHOLE),
            scaled("DEATHS", "POP_2023", 0.007, 0.015, WHOLE),
            whole("NET_MIG", -700, 1100),
            skewed("LAND_SQMI", 650, TENTHS),
        ],
    ),
    Table(
        "census_person_sample",
        400,
        [
            serial("person.id"),
            pick("state.abbr", "CA|TX|NY|FL|IL|WA"),
            whole("age.years", 18, 88),
            pick("sex", "F|M"),
            pick("marital.stat", "Married|Never married|Divorced|Widowed"),
            pick("educ.attain", "HS diploma|Bachelor|Some college|Graduate|No diploma"),
            pick("labor.status", "Employed|Not in labor force|Unemployed"),
            only(whole("usual.hrs.week", 10, 65), "labor.status", "Employed"),
            only(skewed("commute.mins", 24, WHOLE), "labor.status", "Employed"),
            skewed("inc.personal", 38000, WHOLE),
            scaled("inc.household", "inc.personal", 1, 2.8, WHOLE),
            whole("hh.size", 1, 7),
            flag("foreign.born", 0.25, "1|0"),
            pick("tenure", "Own|Rent"),
        ],
    ),
    Table(
        "occupation_wages",
        168,
        [
            cycle("AREA_TITLE", "Atlanta|Boston|Chicago|Denver|Houston|Phoenix|Portland|Seattle", 21),
            cycle(
                "OCC_TITLE",
                "Registered Nurses|Pharmacists|Dental Hygienists|Nursing Assistants|Software Developers|"
                "Data Scientists|Web Developers|Electricians|Plumbers|Carpenters|Roofers|Cashiers|Cooks|"
                "Bartenders|Janitors|Accountants|Financial Analysts|Loan Officers|Truck Drivers|"
                "Bus Drivers|Airline Pilots",
            ),
            cycle(
                "OCC_GROUP",
                "Health|Health|Health|Health|IT|IT|IT|Trades|Trades|Trades|Trades|Services|Services|"
                "Services|Services|Finance|Finance|Finance|Transport|Transport|Transport",
            ),
            skewed("TOT_EMP", 8000, GROUPED),
            steady("H_MEAN", "OCC_TITLE", 16, 72, CENTS),
            scaled("A_MEAN", "H_MEAN", 2080, 2080, GROUPED),
            scaled("A_MEDIAN", "A_MEAN", 0.85, 1.03, GROUPED),
            scaled("A_PCT10", "A_MEDIAN", 0.55, 0.78, GROUPED),
            scaled("A_PCT90", "A_MEDIAN", 1.3, 1.9, GROUPED, 0.07),
            real("UNION_PCT", 0, 40),
            real("PROJ_GROWTH_PCT", -8, 22),
            flag("LICENSE_REQ", 0.4, "Y|N"),
        ],
    ),
    Table(
        "customs_trade_flows",
        400,
        [
            when("Declaration date", "2022-01-01", 1095),
            pick("Trade flow", "Import|Export"),
            pick("Partner ISO3", "CHN|USA|DEU|JPN|FRA|IND|BRA|KOR"),
            pick("Commodity", "Machinery|Vehicles|Cereals|Steel|Pharma|Textiles|Timber"),
            pick("Mode of transport", "Sea|Air|Road|Rail"),
            pick("Customs office", "Rotterdam|Amsterdam|Venlo|Eindhoven|Groningen"),
            skewed("FOB value (EUR)", 180000, WHOLE),
            scaled("CIF value (EUR)", "FOB value (EUR)", 1.02, 1.14, WHOLE),
            skewed("Net mass (kg)", 14000, WHOLE),
            scaled("Gross mass (kg)", "Net mass (kg)", 1.02, 1.2, WHOLE),
            only(scaled("Duty paid (EUR)", "CIF value (EUR)", 0, 0.12, WHOLE), "Trade flow", "Import"),
            flag("Physically inspected", 0.2),
        ],
    ),
    Table(
        "constituency_results",
        250,
        [
            places("ConstituencyName"),
            pick("RegionName", "South East|London|North West|Midlands|Scotland|Wales"),
            person("ElectedMember"),
            pick("MemberGender", "Male|Female"),
            whole("Electorate", 55000, 82000),
            scaled("VotesLab", "Electorate", 0.1, 0.3, WHOLE),
            scaled("VotesCon", "Electorate", 0.08, 0.28, WHOLE),
            scaled("VotesLD", "Electorate", 0.02, 0.22, WHOLE),
            scaled("VotesGreen", "Electorate", 0.01, 0.07, WHOLE),
            summed("ValidVotes", "VotesLab", "VotesCon", "VotesLD", "VotesGreen"),
            whole("RejectedBallots", 40, 420),
            Column("WinningParty", lambda row: max(("Lab", "Con", "LD"), key=lambda p: row["Votes" + p])),
            pick("PreviousParty", "Con|Lab|LD"),
            real("PostalVotePct", 9, 36),
        ],
    ),
    Table(
        "mayoral_candidates",
        300,
        [
            person("cand_name"),
            pick("city", "Denver|Phoenix|Seattle|Boston|Atlanta|Detroit|Omaha"),
            pick("election_yr", "2023|2019|2015|2011"),
            pick("party_cd", "DEM|REP|IND|GRN|LIB"),
            flag("is_incumbent", 0.15, "1|0"),
            whole("cand_age", 27, 78),
            pick("prior_occupation", "Attorney|Business owner|Teacher|Council member|Physician", 0.1),
            skewed("ttl_receipts", 240000, WHOLE_DOLLARS),
            scaled("ttl_disbursements", "ttl_receipts", 0.6, 1.15, WHOLE_DOLLARS),
            skewed("n_donors", 900, WHOLE),
            skewed("votes_early", 6000, WHOLE),
            scaled("votes_eday", "votes_early", 0.6, 2.4, WHOLE),
            flag("made_runoff", 0.25, "True|False"),
        ],
    ),
    Table(
        "school_report_cards",
        260,
        [
            places("School Name", "School|Academy|Prep"),
            pick("District", "Fresno|Oakland|Sacramento|San Jose|Stockton|Modesto"),
            pick("Grade Span", "Elementary|Middle|High"),
            flag("Charter (Y/N)", 0.22, "Y|N"),
            skewed("Total Enrollment", 560, WHOLE),
            scaled("Teachers (FTE)", "Total Enrollment", 0.04, 0.075, TENTHS),
            real("% Free/Reduced Lunch", 5, 98, PERCENT),
            real("% English Learners", 1, 48, PERCENT),
            real("Math % Proficient", 10, 90, PERCENT),
            shifted("ELA % Proficient", "Math % Proficient", -8, 10, PERCENT),
            real("Chronic Absenteeism Rate", 3, 38, PERCENT, 0.06),
            only(real("4-Yr Cohort Grad Rate", 65, 99, PERCENT), "Grade Span", "High"),
            real("Per-Pupil Expenditure", 9000, 23000, WHOLE_DOLLARS),
            pick("State Rating", "B|C|A|D|F"),
        ],
    ),
    Table(
        "university_outcomes",
        220,
        [
            places("inst.name", "University|College|Institute"),
            pick("inst.state", "NY|CA|PA|TX|OH|MA|NC"),
            pick("inst.control", "Public|Private nonprofit|For-profit"),
            pick("inst.locale", "City|Suburb|Town|Rural"),
            whole("inst.founded", 1790, 2005),
            skewed("adm.applicants", 9000, WHOLE),
            scaled("adm.admitted", "adm.applicants", 0.08, 0.95, WHOLE),
            scaled("adm.enrolled", "adm.admitted", 0.15, 0.55, WHOLE),
            real("adm.sat.avg", 900, 1550, WHOLE, 0.15),
            skewed("students.undergrad", 6000, WHOLE),
            scaled("students.postgrad", "students.undergrad", 0.02, 0.6, WHOLE),
            scaled("faculty.count", "students.undergrad", 0.04, 0.12, WHOLE),
            real("cost.tuition.in_state", 5000, 42000, WHOLE),
            scaled("cost.tuition.out_state", "cost.tuition.in_state", 1, 2.2, WHOLE),
            real("cost.room_board", 7000, 19000, WHOLE),
            real("aid.median_debt", 9000, 36000, WHOLE),
            real("outcome.retention_rate", 0.55, 0.99, CENTS),
            real("outcome.completion_rate", 0.25, 0.97, CENTS),
            real("outcome.earnings_10yr", 30000, 105000, WHOLE, 0.05),
            skewed("endowment.musd", 280, TENTHS, 0.08),
        ],
    ),
    Table(
        "city_offence_counts",
        144,
        [
            cycle("City", CITIES),
            lookup("ST", "City", CITIES, "TX|TX|TX|CA|CA|CA|FL|FL|FL|OH|OH|NY"),
            years("Report.Year", 2012, 12),
            steady("Population.Covered", "City", 250000, 2000000),
            scaled("Homicide.Count", "Population.Covered", 0.00003, 0.00022, WHOLE),
            scaled("Robbery.Count", "Population.Covered", 0.0008, 0.004, WHOLE),
            scaled("Agg.Assault.Count", "Population.Covered", 0.002, 0.007, WHOLE),
            scaled("Burglary.Count", "Population.Covered", 0.003, 0.01, WHOLE),
            scaled("MV.Theft.Count", "Population.Covered", 0.002, 0.009, WHOLE),
            Column(
                "Homicide.Rate.100k",
                lambda row: 100000 * round(row["Homicide.Count"]) / row["Population.Covered"],
                TENTHS,
            ),
            scaled("Sworn.Officers", "Population.Covered", 0.0015, 0.0035, WHOLE),
            real("Clearance.Pct", 18, 62, gaps=0.08),
        ],
    ),
    Table(
        "court_dispositions",
        380,
        [
            serial("Docket No.", "CR-{}"),
            when("Date Filed", "2021-01-01", 1095),
            after("Date Disposed", "Date Filed", 500),
            person("Presiding Judge", 9),
            pick("Lead Charge", "Theft|DUI|Assault|Drug possession|Fraud|Burglary"),
            pick("Charge Class", "Misdemeanor|Felony"),
            pick("Defense Counsel", "Public defender|Private|Pro se"),
            whole("Deft Age", 18, 70),
            whole("Prior Convictions", 0, 6),
            skewed("Bail Set", 6000, WHOLE_DOLLARS, 0.15),
            pick("Disposition", "Convicted|Dismissed|Acquitted|Diverted"),
            only(skewed("Sentence (months)", 14, WHOLE), "Disposition", "Convicted"),
            only(skewed("Fine Imposed", 900, WHOLE_DOLLARS), "Disposition", "Convicted"),
            flag("Appealed", 0.14, "Yes|No"),
        ],
        repeats=4,
    ),
    Table(
        "construction_permits",
        380,
        [
            serial("PermitNum", "BP-{}"),
            pick("PermitType", "Alteration|Electrical|New Building|Plumbing|Demolition"),
            pick("UseClass", "Residential|Commercial|Industrial"),
            pick("Borough", "Brooklyn|Queens|Manhattan|Bronx|Staten Island"),
            when("AppliedDate", "2022-01-01", 1000),
            pick("StatusCurrent", "Issued|Completed|In Review|Denied"),
            only(after("IssuedDate", "AppliedDate", 120), "StatusCurrent", "Issued|Completed"),
            phrase(
                "WorkDescription",
                "Replace|Install|Remove|Repair",
                "roof|solar panels|boiler|kitchen|sprinklers|elevator",
                "at rear|on top floor|in annex|throughout",
            ),
            pick("ContractorName", "Apex Builders|Hudson Works|Kestrel Corp|Marlow Bros|Tri-Star", 0.12),
            skewed("EstProjectCost", 85000, WHOLE),
            scaled("FeePaid", "EstProjectCost", 0.005, 0.025),
            skewed("TotalSqFt", 2200, WHOLE),
            whole("HousingUnitsAdded", 0, 8),
        ],
    ),
    Table(
        "food_premises_checks",
        390,
        [
            serial("INSPECTION_ID"),
            phrase("DBA_NAME", "Golden|Blue|Corner|Lucky|Royal|Sunny", "Spoon|Garden|Table|Oven|Kitchen"),
            pick("FACILITY_TYPE", "Restaurant|Grocery|Bakery|Food Truck|School Cafeteria"),
            whole("WARD", 1, 8),
            when("INSP_DT", "2023-01-01", 730, US_DATE),
            pick("INSP_REASON", "Routine|Complaint|Re-inspection|Licensing"),
            person("INSPECTOR", 10),
            whole("CRIT_VIOL_CNT", 0, 5),
            whole("NONCRIT_VIOL_CNT", 0, 11),
            tags("VIOL_CATEGORIES", "pests|temperature|handwashing|labeling|plumbing|storage", "; "),
            whole("HYGIENE_SCORE", 48, 100, gaps=0.05),
            pick("RESULT", "Pass|Fail|Conditional"),
            only(skewed("PENALTY_AMT", 450, WHOLE), "RESULT", "Fail|Conditional"),
        ],
    ),
    Table(
        "road_collision_log",
        400,
        [
            serial("collision_ref", "C{}"),
            when("crash_datetime", "2022-01-01", 1095, TIME),
            pick("local_authority", "Leeds|Bristol|Sheffield|Cardiff|Glasgow|York"),
            pick("road_class", "A road|B road|Motorway|Unclassified"),
            pick("speed_limit_mph", "30|40|20|60|70"),
            pick("weather_cond", "Fine|Rain|Fog|Snow", 0.05),
            pick("light_cond", "Daylight|Dark|Dusk"),
            pick("severity", "Slight|Serious|Fatal"),
            whole("n_vehicles", 1, 5),
            whole("n_casualties", 1, 6),
            whole("driver_age", 17, 86, gaps=0.08),
            flag("alcohol_involved", 0.18, "1|0"),
            flag("pedestrian_involved", 0.22, "1|0"),
            skewed("ambulance_response_min", 11, TENTHS),
        ],
    ),
    Table(
        "facility_ghg_reports",
        230,
        [
            places("Facility Name", "Plant|Works|Complex"),
            pick("Parent Company", "Norvane|Altrex|Corvid Energy|Bluestem|Ferrum Group|Pinnacle"),
            pick("Province", "Alberta|Ontario|Quebec|Saskatchewan|Manitoba"),
            pick("Industry Sector", "Power|Refining|Cement|Chemicals|Landfill|Steel"),
            pick("Primary Fuel", "Natural gas|Coal|Oil|Biomass"),
            whole("Year Commissioned", 1952, 2020),
            skewed("CO2 emissions (tonnes)", 320000, GROUPED),
            skewed("CH4 emissions (tonnes CO2e)", 18000, GROUPED),
            skewed("N2O emissions (tonnes CO2e)", 3500, GROUPED),
            summed(
                "Total GHG (tonnes CO2e)",
                "CO2 emissions (tonnes)",
                "CH4 emissions (tonnes CO2e)",
                "N2O emissions (tonnes CO2e)",
                form=GROUPED,
            ),
            scaled("Permitted Cap (tonnes CO2e)", "Total GHG (tonnes CO2e)", 0.8, 1.5, GROUPED),
            skewed("No. of Employees", 240, WHOLE, 0.07),
            flag("Third-party verified?", 0.7, "Yes|No"),
        ],
    ),
    Table(
        "metro_housing_monthly",
        288,
        [
            monthly("period", 2022, 8),
            cycle("metro_area", "Austin|Boise|Chicago|Denver|Miami|Nashville|Phoenix|Seattle"),
            steady("median_list_price", "metro_area", 300000, 820000),
            scaled("median_sale_price", "median_list_price", 0.92, 1.04, WHOLE),
            steady("median_rent_2br", "metro_area", 1200, 2900),
            skewed("homes_sold", 2100, WHOLE),
            scaled("new_listings", "homes_sold", 0.8, 1.6, WHOLE),
            scaled("active_inventory", "homes_sold", 1.2, 5, WHOLE),
            whole("median_dom", 9, 80),
            real("rental_vacancy_pct", 2, 12, gaps=0.06),
            skewed("housing_starts", 900, WHOLE),
            skewed("foreclosure_filings", 130, WHOLE),
        ],
    ),
    Table(
        "tourist_arrivals",
        384,
        [
            years("Ref. year", 2019, 64),
            cycle("Quarter", "Q1|Q2|Q3|Q4", 16),
            cycle("Destination region", "Algarve|Lisbon|Madeira|Azores", 4),
            cycle("Country of residence", "Germany|United Kingdom|Spain|France"),
            skewed("Arrivals (persons)", 42000, WHOLE),
            scaled("Overnight stays - hotels", "Arrivals (persons)", 1.8, 5, WHOLE),
            scaled("Overnight stays - campsites", "Arrivals (persons)", 0.05, 0.6, WHOLE, 0.08),
            scaled("Tourism receipts (EUR m)", "Arrivals (persons)", 0.0004, 0.0012),
            real("Avg. daily spend (EUR)", 55, 210),
            real("Arrived by air (%)", 45, 100),
            real("Visitor satisfaction (1-10)", 6, 9.8),
            pick("Obs. status", "final|provisional|estimated"),
        ],
    ),
    Table(
        "state_budget_panel",
        160,
        [
            cycle("StateName", STATES),
            lookup(
                "CensusRegion",
                "StateName",
                STATES,
                "West|West|West|South|South|Midwest|Northeast|Midwest|Midwest|West|Northeast|Midwest|West|"
                "Northeast|South|South",
            ),
            years("FY", 2015, 16),
            pick("GovernorParty", "D|R"),
            steady("Residents_M", "StateName", 1.5, 35, CENTS),
            scaled("Rev_Total_USDm", "Residents_M", 6000, 9000, WHOLE),
            scaled("Rev_SalesTax_USDm", "Rev_Total_USDm", 0.12, 0.3, WHOLE),
            scaled("Rev_Federal_USDm", "Rev_Total_USDm", 0.22, 0.4, WHOLE),
            scaled("Exp_Total_USDm", "Rev_Total_USDm", 0.9, 1.08, WHOLE),
            scaled("Exp_Educ_USDm", "Exp_Total_USDm", 0.22, 0.36, WHOLE),
            scaled("Exp_Highways_USDm", "Exp_Total_USDm", 0.04, 0.1, WHOLE),
            scaled("DebtOutstanding_USDm", "Rev_Total_USDm", 0.2, 0.8, WHOLE),
            real("PensionFundedPct", 38, 102, gaps=0.05),
            pick("BondRating", "AA|AAA|A|BBB"),
        ],
    ),
    Table(
        "asylum_decisions",
        336,
        [
            cycle("geo", "DE|FR|IT|ES|SE|AT|NL", 6),
            cycle("citizen", "Syria|Afghanistan|Venezuela|Iraq|Eritrea|Colombia"),
            years("TIME_PERIOD", 2016, 42),
            skewed("applications.first_time", 4200, WHOLE),
            scaled("applications.repeat", "applications.first_time", 0.03, 0.25, WHOLE),
            scaled("applicants.minors", "applications.first_time", 0.1, 0.45, WHOLE),
            scaled("decisions.positive", "applications.first_time", 0.1, 0.7, WHOLE),
            scaled("decisions.negative", "applications.first_time", 0.1, 0.6, WHOLE),
            summed("decisions.total", "decisions.positive", "decisions.negative"),
            scaled("pending.year_end", "applications.first_time", 0.3, 1.6, WHOLE),
            real("processing.avg_months", 3, 24, gaps=0.1),
        ],
    ),
    Table(
        "public_tender_awards",
        350,
        [
            serial("Notice ID", "T-{}"),
            pick("Contracting Authority", "Health|Transport|Defence|Education|Justice|Environment"),
            phrase(
                "Contract Title",
                "Framework for|Supply of|Renewal of|Regional",
                "cleaning|software|catering|vehicle|security|training",
                "services|support|equipment",
            ),
            pick("Procedure Type", "Open|Restricted|Negotiated|Direct award"),
            phrase("Awarded Supplier", "Arden|Bexley|Corran|Delta|Evora|Finch", "Ltd|Group|Partners"),
            flag("Supplier SME", 0.42, "true|false"),
            when("Publication Date", "2022-01-01", 950),
            after("Award Date", "Publication Date", 140),
            whole("Tenders Received", 1, 9),
            skewed("Estimated Value (GBP)", 420000, GROUPED, 0.08),
            scaled("Awarded Value (GBP)", "Estimated Value (GBP)", 0.7, 1.25, GROUPED),
            pick("Term (months)", "12|24|36|48|60"),
        ],
        repeats=3,
    ),
    Table(
        "municipal_waste_returns",
        200,
        [
            places("municipality"),
            pick("county", "Kent|Essex|Devon|Norfolk|Surrey|Cumbria"),
            pick("area type", "urban|rural|mixed"),
            pick("collection frequency", "fortnightly|weekly|three-weekly"),
            flag("food waste scheme", 0.5, "y|n"),
            skewed("households served", 42000, WHOLE),
            scaled("tonnes recycled 2022", "households served", 0.25, 0.5, WHOLE),
            scaled("tonnes recycled 2023", "tonnes recycled 2022", 0.88, 1.18, WHOLE),
            scaled("tonnes landfilled 2022", "households served", 0.15, 0.55, WHOLE),
            scaled("tonnes landfilled 2023", "tonnes landfilled 2022", 0.75, 1.1, WHOLE),
            real("cost per household (£)", 55, 190, CENTS),
            skewed("fly-tipping incidents", 700, WHOLE, 0.07),
            real("contamination rate %", 2, 24),
        ],
    ),
    Table(
        "civil_service_roster",
        370,
        [
            person("EMPLOYEE_NAME"),
            pick("AGENCY_DESC", "POLICE|FIRE|SANITATION|PARKS|LIBRARY|TRANSIT"),
            pick("CIVIL_TITLE", "OFFICER|CLERK|TECHNICIAN|SUPERVISOR|ENGINEER|DIRECTOR"),
            pick("FT_PT", "FT|PT"),
            pick("SEX_CD", "M|F"),
            when("APPT_DATE", "1996-01-01", 10200, US_DATE),
            whole("PAY_GRADE", 1, 12),
            real("ANNUAL_RATE", 36000, 150000, WHOLE_DOLLARS),
            scaled("REG_GROSS_PAID", "ANNUAL_RATE", 0.6, 1.03, WHOLE_DOLLARS),
            skewed("OT_HRS", 110, TENTHS),
            scaled("OT_PAID", "OT_HRS", 35, 85, WHOLE_DOLLARS),
            whole("SICK_DAYS_USED", 0, 20, gaps=0.06),
            flag("BARGAINING_UNIT", 0.7, "Y|N"),
        ],
    ),
    Table(
        "interstate_moves",
        300,
        [
            years("survey_year", 2018, 50),
            pick("state_from", "California|New York|Illinois|Texas|Florida|Ohio|Arizona"),
            rival("state_to", "state_from", "California|New York|Illinois|Texas|Florida|Ohio|Arizona"),
            pick("age_band", "25-34|18-24|35-49|50-64|65+"),
            pick("main_reason", "job|family|housing|retirement|study", 0.05),
            skewed("movers_est", 5200, WHOLE),
            scaled("movers_moe", "movers_est", 0.05, 0.35, WHOLE),
            scaled("households_est", "movers_est", 0.4, 0.7, WHOLE),
            real("avg_income_before", 32000, 125000, WHOLE),
            scaled("avg_income_after", "avg_income_before", 0.82, 1.25, WHOLE),
            real("pct_college_grads", 15, 72),
        ],
    ),
]
