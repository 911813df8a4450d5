//! Images on their way from tools to a model.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use image::{DynamicImage, Rgba, RgbaImage};
use serde_json::{Value, json};

use super::{events, model};
use crate::harness::{Turn, World, coloured_pdf};

/// How a PNG starts in Base64.
pub const PIXELS_PREFIX: &str = "iVBORw0KGgo";

/// Its left half is red, and its right half is clear.
pub fn write_picture(world: &World, name: &str, width: u32, height: u32) {
    let picture = RgbaImage::from_fn(width, height, |x, _| Rgba(if x < width / 2 { [255, 0, 0, 255] } else { [0; 4] }));
    picture.save(world.path(name)).unwrap();
}

fn view(path: &str) -> Turn {
    Turn::calls("files__view", json!({"path": path}))
}

/// The bytes of each image in a Chat Completions request.
fn images(request: &Value) -> Vec<Vec<u8>> {
    let parts = request["messages"].as_array().unwrap().iter().filter_map(|message| message["content"].as_array());
    let urls = parts.flatten().filter_map(|part| part["image_url"]["url"].as_str());
    urls.map(|url| STANDARD.decode(url.split_once(',').unwrap().1).unwrap()).collect()
}

fn decoded(bytes: &[u8]) -> DynamicImage {
    image::load_from_memory(bytes).unwrap()
}

#[test]
fn an_image_is_scaled_down_and_only_its_pixels_are_sent_also_after_a_resume() {
    let (world, model) = (World::new(), model([view("wide.png")]));
    write_picture(&world, "wide.png", 3136, 200);
    let with_trailer = [std::fs::read(world.path("wide.png")).unwrap(), b"canary-in-the-file".to_vec()].concat();
    std::fs::write(world.path("wide.png"), with_trailer).unwrap();
    model.run(&world, &[]).ok();
    std::fs::remove_file(world.path("wide.png")).unwrap();
    world.run(&["run", "--resume", "", "Look again"]).ok();

    let [sent] = &images(&model.requests().pop().unwrap())[..] else { panic!("one image is sent") };
    let picture = decoded(sent).to_rgb8();
    assert_eq!((picture.dimensions(), picture[(9, 9)].0, picture[(1500, 9)].0), ((1568, 100), [255, 0, 0], [255; 3]));
    assert!(!String::from_utf8_lossy(sent).contains("canary"));
    assert_eq!(events(&world, "tool_result")[0]["images"], 1);
}

#[test]
fn only_the_latest_images_stay_in_view() {
    let (world, model) = (World::new(), model((0..9).map(|_| view("a.png"))));
    write_picture(&world, "a.png", 8, 8);
    model.run(&world, &[]).ok();
    let counts: Vec<_> = model.requests().iter().map(|request| images(request).len()).collect();
    assert_eq!(counts, [0, 1, 2, 3, 4, 5, 6, 7, 8, 5]);
    assert!(model.results()[0].contains("no longer shown"));
}

#[test]
fn a_damaged_or_enormous_image_is_not_sent_and_the_model_is_told() {
    let (world, model) = (World::new(), model([view("cut.png"), view("vast.gif"), view("text.png")]));
    write_picture(&world, "cut.png", 64, 64);
    std::fs::write(world.path("cut.png"), &std::fs::read(world.path("cut.png")).unwrap()[..60]).unwrap();
    let vast = b"GIF89a\xff\xff\xff\xff\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02\x44\x01\0;";
    std::fs::write(world.path("vast.gif"), vast).unwrap();
    world.write("text.png", "words");
    model.run(&world, &[]).ok();
    assert!(images(&model.requests().pop().unwrap()).is_empty());
    for (result, words) in model.results().iter().zip(["cannot be shown", "limit", "is not a PNG"]) {
        assert!(result.contains(words), "{result}");
    }
}

#[test]
fn a_model_sees_the_page_of_a_pdf_that_it_asks_for() {
    let page = |number| Turn::calls("office__render", json!({"path": "two.pdf", "page": number}));
    let (world, model) = (World::new(), model([page(2), page(3)]));
    world.write("two.pdf", coloured_pdf());
    model.run(&world, &[]).ok();
    let picture = decoded(&images(&model.requests().pop().unwrap())[0]).to_rgb8();
    assert_eq!((picture.dimensions(), picture[(700, 300)].0), ((1500, 750), [0, 0, 255]));
    let results = model.results();
    assert!(results[0].contains("page 2 of 2") && results[1].contains("the last page of two.pdf is 2"), "{results:?}");
}
