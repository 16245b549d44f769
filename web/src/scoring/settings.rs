//! Fills the scorer's configuration from what the user typed. The defaults are the configuration's.

use serde::{Deserialize, Serialize};
use shared::metrics::{
    BleuConfig, BleuOptions, MetricKind, NltkOptions, NltkSmoothing, Resampling, ScoreConfig,
    Smoothing, Tokenizer,
};

use super::{Control, Group, Setting};

/// The values that the user gave, as text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings(Vec<(Setting, String)>);

/// A setting that has a meaning among the others.
struct InForce {
    setting: Setting,
    value: String,
    is_default: bool,
    is_valid: bool,
}

impl Settings {
    /// The value of a switch that is on.
    pub const ON: &str = "1";

    /// The value in force, or `None` if the setting has no meaning among the others.
    pub fn get(&self, setting: Setting) -> Option<String> {
        let mut in_force = self.apply(&mut Target::default()).into_iter();
        Some(in_force.find(|it| it.setting == setting)?.value)
    }

    /// A value that a switch or a choice cannot have is not taken.
    pub fn set(&mut self, setting: Setting, value: &str) {
        let is_allowed = match setting.control() {
            Control::Switch => matches!(value, "" | Self::ON),
            Control::Choice(choices) => choices.contains(&value),
            Control::Text => true,
        };
        if is_allowed {
            self.0.retain(|(given, _)| *given != setting);
            self.0.push((setting, value.into()));
        }
    }

    /// The settings in force that are not at their defaults, with their values.
    pub fn changed(&self) -> impl Iterator<Item = (Setting, String)> + use<> {
        let in_force = self.apply(&mut Target::default()).into_iter();
        in_force.filter_map(|it| (!it.is_default).then_some((it.setting, it.value)))
    }

    /// The configuration for this many systems, with a significance test or an interval. An error
    /// is a sentence.
    pub fn config(&self, systems: usize) -> Result<ScoreConfig, String> {
        let mut target = Target::default();
        if let Some(invalid) = self.apply(&mut target).iter().find(|it| !it.is_valid) {
            let label = invalid.setting.label();
            return Err(format!(
                "The setting “{label}” cannot be “{}”.",
                invalid.value
            ));
        }
        let Target { mut config, test } = target;
        // Only sacreBLEU has the other metrics.
        if matches!(config.bleu, BleuConfig::SacreBleu(_)) {
            config.metrics = vec![MetricKind::Bleu, MetricKind::Chrf, MetricKind::Ter];
        }
        config.bootstrap = Some(test.resampling);
        if test.is_randomization {
            // An interval always comes from the bootstrap.
            let samples = Resampling::BOOTSTRAP.samples;
            config.bootstrap = Some(Resampling::new(samples, test.resampling.seed));
            config.randomization = (systems > 1).then_some(test.resampling);
        }
        Ok(config)
    }

    /// Writes each given value to its place in `target`.
    fn apply(&self, target: &mut Target) -> Vec<InForce> {
        let apply = |setting| {
            let place = target.place(setting)?;
            let default = place.show();
            let given = self.0.iter().find(|(given, _)| *given == setting);
            let value = given.map_or(&default, |(_, value)| value).clone();
            Some(InForce {
                setting,
                is_default: value == default,
                is_valid: place.assign(value.trim()).is_some(),
                value,
            })
        };
        Setting::all().filter_map(apply).collect()
    }
}

/// What the settings are written to.
#[derive(Default)]
struct Target {
    config: ScoreConfig,
    test: Test,
}

/// The paired test that is chosen.
struct Test {
    is_randomization: bool,
    resampling: Resampling,
}

impl Default for Test {
    fn default() -> Self {
        Self {
            is_randomization: false,
            resampling: Resampling::BOOTSTRAP,
        }
    }
}

impl Target {
    /// The field that a setting sets, or `None` if the fields before it leave it no meaning.
    fn place(&mut self, setting: Setting) -> Option<&mut dyn ControlValue> {
        let is_sacrebleu = matches!(self.config.bleu, BleuConfig::SacreBleu(_));
        if !is_sacrebleu && matches!(setting.group(), Group::Chrf | Group::Ter) {
            return None;
        }
        let ScoreConfig {
            bleu, chrf, ter, ..
        } = &mut self.config;
        Some(match setting {
            Setting::Convention => bleu,
            Setting::ChrfCharOrder => &mut chrf.char_order,
            Setting::ChrfWordOrder => &mut chrf.word_order,
            Setting::ChrfBeta => &mut chrf.beta,
            Setting::ChrfLowercase => &mut chrf.lowercase,
            Setting::ChrfWhitespace => &mut chrf.whitespace,
            Setting::ChrfEpsSmoothing => &mut chrf.eps_smoothing,
            Setting::TerCaseSensitive => &mut ter.case_sensitive,
            Setting::TerNormalized => &mut ter.normalized,
            Setting::TerNoPunct => &mut ter.no_punct,
            Setting::TerAsianSupport => &mut ter.asian_support,
            Setting::PairedTest => &mut self.test,
            Setting::Samples => &mut self.test.resampling.samples,
            Setting::Seed => &mut self.test.resampling.seed,
            _ => match bleu {
                BleuConfig::SacreBleu(options) => sacrebleu_place(options, setting)?,
                BleuConfig::Nltk(options) => nltk_place(options, setting)?,
                BleuConfig::MultiBleu { lowercase } => {
                    (setting == Setting::Lowercase).then_some(lowercase)?
                }
                _ => return None,
            },
        })
    }
}

fn sacrebleu_place(options: &mut BleuOptions, setting: Setting) -> Option<&mut dyn ControlValue> {
    Some(match setting {
        Setting::Tokenizer => &mut options.tokenizer,
        Setting::Lowercase => &mut options.lowercase,
        Setting::EffectiveOrder => &mut options.effective_order,
        Setting::MaxOrder => &mut options.max_order,
        Setting::Smoothing => &mut options.smoothing,
        Setting::SmoothingValue => options.smoothing.value_mut()?,
        _ => return None,
    })
}

fn nltk_place(options: &mut NltkOptions, setting: Setting) -> Option<&mut dyn ControlValue> {
    use NltkSmoothing::{Method1, Method4, Method6, Method7};
    Some(match (setting, options.smoothing) {
        (Setting::Tokenizer, _) => &mut options.tokenizer,
        (Setting::Lowercase, _) => &mut options.lowercase,
        (Setting::NltkWeights, _) => &mut options.weights,
        (Setting::NltkMethod, _) => &mut options.smoothing,
        (Setting::NltkEpsilon, Method1) => &mut options.epsilon,
        (Setting::NltkAlpha, Method6) => &mut options.alpha,
        (Setting::NltkK, Method4 | Method7) => &mut options.k,
        (Setting::NltkAutoReweigh, _) => &mut options.auto_reweigh,
        _ => return None,
    })
}

/// A field of the configuration, as the text of a control.
trait ControlValue {
    fn show(&self) -> String;

    /// Takes the value that `text` stands for, or gives `None` if there is none.
    fn assign(&mut self, text: &str) -> Option<()>;
}

macro_rules! value_by_display_and_parse {
    ($($type:ty),*) => {$(
        impl ControlValue for $type {
            fn show(&self) -> String {
                self.to_string()
            }

            fn assign(&mut self, text: &str) -> Option<()> {
                *self = text.parse().ok()?;
                Some(())
            }
        }
    )*};
}
value_by_display_and_parse!(u16, u64, usize, f64, Tokenizer);

impl ControlValue for bool {
    fn show(&self) -> String {
        if *self { Settings::ON } else { "" }.into()
    }

    fn assign(&mut self, text: &str) -> Option<()> {
        *self = text == Settings::ON;
        Some(())
    }
}

impl ControlValue for Vec<f64> {
    fn show(&self) -> String {
        Vec::from_iter(self.iter().map(f64::to_string)).join(",")
    }

    fn assign(&mut self, text: &str) -> Option<()> {
        let numbers = text.split(',').map(|number| number.trim().parse().ok());
        *self = numbers.collect::<Option<_>>()?;
        Some(())
    }
}

impl ControlValue for BleuConfig {
    fn show(&self) -> String {
        match self {
            Self::MultiBleu { .. } => "multi-bleu",
            Self::Nltk(_) => "nltk",
            _ => "sacrebleu",
        }
        .into()
    }

    fn assign(&mut self, text: &str) -> Option<()> {
        let multi_bleu = Self::MultiBleu { lowercase: false };
        let nltk = Self::Nltk(NltkOptions::default());
        choose(self, [Self::default(), multi_bleu, nltk], text)
    }
}

impl ControlValue for Smoothing {
    fn show(&self) -> String {
        self.name().into()
    }

    fn assign(&mut self, text: &str) -> Option<()> {
        let methods = [Self::Exponential, Self::None, Self::FLOOR, Self::ADD_K];
        choose(self, methods, text)
    }
}

impl ControlValue for NltkSmoothing {
    fn show(&self) -> String {
        (*self as usize).to_string()
    }

    fn assign(&mut self, text: &str) -> Option<()> {
        choose(self, Self::ALL.iter().copied(), text)
    }
}

impl ControlValue for Test {
    fn show(&self) -> String {
        match self.is_randomization {
            true => "randomisation",
            false => "bootstrap",
        }
        .into()
    }

    fn assign(&mut self, text: &str) -> Option<()> {
        let randomization = Self {
            is_randomization: true,
            resampling: Resampling::RANDOMIZATION,
        };
        choose(self, [Self::default(), randomization], text)
    }
}

/// Sets `place` to the one of `choices` that shows as `text`.
fn choose<T: ControlValue>(
    place: &mut T,
    choices: impl IntoIterator<Item = T>,
    text: &str,
) -> Option<()> {
    *place = choices.into_iter().find(|choice| choice.show() == text)?;
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(given: &[(Setting, &str)]) -> Settings {
        let mut settings = Settings::default();
        for &(setting, value) in given {
            settings.set(setting, value);
        }
        settings
    }

    #[test]
    fn every_value_of_every_setting_changes_the_configuration() {
        let nltk = |method| [(Setting::Convention, "nltk"), (Setting::NltkMethod, method)];
        let floor = settings(&[(Setting::Smoothing, "floor")]);
        let [method1, method4, method6] = ["1", "4", "6"].map(|method| settings(&nltk(method)));
        let contexts = [floor, method1, method4, method6];
        for setting in Setting::all() {
            let context = contexts.iter().find(|it| it.get(setting).is_some());
            let context = context.unwrap_or_else(|| panic!("{setting:?} never applies"));
            let values = match setting.control() {
                Control::Switch => &["", Settings::ON],
                Control::Choice(choices) => choices,
                Control::Text => &["2", " 3 "],
            };
            let mut seen = Vec::new();
            for value in values {
                let mut settings = context.clone();
                settings.set(setting, value);
                assert_eq!(settings.get(setting).unwrap(), *value);
                let config = settings.config(2).unwrap();
                assert!(!seen.contains(&config), "{setting:?} = {value}");
                seen.push(config);
            }
        }
    }

    #[test]
    fn a_default_follows_the_settings_before_it() {
        let add_k = settings(&[(Setting::Smoothing, "add-k")]);
        assert_eq!(add_k.get(Setting::SmoothingValue).unwrap(), "1");
        let nltk = settings(&[(Setting::MaxOrder, "2"), (Setting::Convention, "nltk")]);
        assert_eq!(nltk.get(Setting::Tokenizer).unwrap(), "none");
        assert_eq!(
            nltk.get(Setting::NltkWeights).unwrap(),
            "0.25,0.25,0.25,0.25"
        );
        assert_eq!(nltk.get(Setting::MaxOrder), None);
        assert!(nltk.changed().eq([(Setting::Convention, "nltk".into())]));
    }

    #[test]
    fn randomisation_leaves_the_interval_to_the_bootstrap() {
        let settings = settings(&[(Setting::PairedTest, "randomisation"), (Setting::Seed, "7")]);
        let config = settings.config(2).unwrap();
        assert_eq!(config.randomization, Some(Resampling::new(10_000, 7)));
        assert_eq!(config.bootstrap, Some(Resampling::new(1000, 7)));
        assert_eq!(settings.config(1).unwrap().randomization, None);
    }

    #[test]
    fn text_that_is_no_value_is_kept_and_named() {
        let settings = settings(&[(Setting::MaxOrder, "four"), (Setting::Tokenizer, "<b>")]);
        assert_eq!(settings.get(Setting::MaxOrder).unwrap(), "four");
        assert_eq!(settings.get(Setting::Tokenizer).unwrap(), "13a");
        let error = settings.config(1).unwrap_err();
        assert_eq!(error, "The setting “Longest n-gram” cannot be “four”.");
    }
}
