//! A macro for each connector, which generated code calls to get its crate, or else to say which feature is missing.

macro_rules! link {
    ($feature:literal, $link:ident, $library:ident) => {
        #[cfg(feature = $feature)]
        #[doc(hidden)]
        #[macro_export]
        macro_rules! $link {
            () => {
                use $crate::private::$library;
            };
        }

        #[cfg(not(feature = $feature))]
        #[doc(hidden)]
        #[macro_export]
        macro_rules! $link {
            () => {
                ::core::compile_error!(::core::concat!(
                    "[CONNECTOR_NOT_LINKED] this query needs sparkql's feature `",
                    $feature,
                    "`\n  = help: run `cargo add sparkql --features ",
                    $feature,
                    "`"
                ));
            };
        }
    };
}

link!("arrow", link_arrow, sparkql_arrow);
link!("parquet", link_parquet, sparkql_parquet);
link!("stores", link_stores, sparkql_stores);
link!("delta", link_delta, sparkql_delta);
