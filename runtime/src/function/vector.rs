//! Measures of vectors, which are arrays of floats. Sums are taken as doubles, so that squares do not overflow.

use super::functions;
use crate::{Arena, Error, List, Result, Value};

functions!(
    /// The sum of the products of the elements. The vectors must have one length. Null if one holds a null.
    #[sql("vector_inner_product(STRICT ARRAY<FLOAT>, STRICT ARRAY<FLOAT>) -> FLOAT")]
    #[example("vector_inner_product(array(1F, 2F), array(3F, 5F))", "13.0")]
    pub fn vector_inner_product(left: List, right: List) -> Result<Option<f32>> {
        Ok(sum_of_pairs(left, right, |a, b| a * b)?.map(|sum| sum as f32))
    }

    /// The length of the straight line between two points. Null if one holds a null.
    #[sql("vector_l2_distance(STRICT ARRAY<FLOAT>, STRICT ARRAY<FLOAT>) -> FLOAT")]
    #[example("vector_l2_distance(array(1F, 1F), array(6F, 13F))", "13.0")]
    pub fn vector_l2_distance(left: List, right: List) -> Result<Option<f32>> {
        Ok(sum_of_pairs(left, right, |a, b| (a - b) * (a - b))?.map(|sum| sum.sqrt() as f32))
    }

    /// The cosine of the angle between two vectors. Null if one holds a null, or only zeros.
    #[sql("vector_cosine_similarity(STRICT ARRAY<FLOAT>, STRICT ARRAY<FLOAT>) -> FLOAT")]
    #[example("vector_cosine_similarity(array(2F, 0F), array(-1F, 0F))", "-1.0")]
    pub fn vector_cosine_similarity(left: List, right: List) -> Result<Option<f32>> {
        let product = sum_of_pairs(left, right, |a, b| a * b)?;
        let lengths = norm(left, 2.0)?.zip(norm(right, 2.0)?).map(|(a, b)| a * b).filter(|&lengths| lengths != 0.0);
        Ok(product.zip(lengths).map(|(product, lengths)| (product / lengths) as f32))
    }

    /// The size of a vector by the norm of degree 1, 2 or infinity. Null if it holds a null.
    #[sql("vector_norm(STRICT ARRAY<FLOAT>, FLOAT = 2) -> FLOAT")]
    #[example("vector_norm(array(5F, -12F), 1F)", "17.0")]
    pub fn vector_norm(vector: List, degree: f32) -> Result<Option<f32>> {
        Ok(norm(vector, degree)?.map(|norm| norm as f32))
    }

    /// A vector divided by its `vector_norm`. Null if it holds a null, or only zeros.
    #[sql("vector_normalize(STRICT ARRAY<FLOAT>, FLOAT = 2) -> ARRAY<FLOAT>")]
    #[example("vector_normalize(array(1F, -3F), 1F)", "[0.25, -0.75]")]
    pub fn vector_normalize<'a>(vector: List<'a>, degree: f32, arena: &'a Arena) -> Result<Option<List<'a>>> {
        let norm = norm(vector, degree)?.filter(|&norm| norm != 0.0 || vector.is_empty());
        let divided = |norm| vector.iter().map(move |each| Value::or_null(element(each).map(|x| (x / norm) as f32)));
        Ok(norm.map(|norm| &*arena.collect(divided(norm))))
    }
);

fn element(value: &Value) -> Option<f64> {
    value.get::<f32>().map(f64::from)
}

fn sum_of_pairs(left: List, right: List, term: impl Fn(f64, f64) -> f64) -> Result<Option<f64>> {
    if left.len() != right.len() {
        let message = format!("one vector has {} elements, and the other has {}", left.len(), right.len());
        return Err(Error::new("VECTOR_DIMENSION_MISMATCH", message));
    }
    Ok(left.iter().zip(right).try_fold(0.0, |sum, (a, b)| Some(sum + term(element(a)?, element(b)?))))
}

fn norm(vector: List, degree: f32) -> Result<Option<f64>> {
    let fold =
        |step: fn(f64, f64) -> f64| vector.iter().try_fold(0.0, |so_far, x| Some(step(so_far, element(x)?.abs())));
    match degree {
        1.0 => Ok(fold(|sum, x| sum + x)),
        2.0 => Ok(fold(|sum, x| sum + x * x).map(f64::sqrt)),
        f32::INFINITY => Ok(fold(|most, x| if x > most || x.is_nan() { x } else { most })),
        _ => {
            Err(Error::new("INVALID_VECTOR_NORM_DEGREE", format!("a norm's degree is 1, 2 or infinity, not {degree}")))
        }
    }
}
