"""Tables of people's own making, beside images."""

import random

import pytest

from made_up import numbered_picture, steering_by_picture, steering_of, write_table

RIGHT = {number: steering_of(number) for number in range(12)}
UNKNOWN = "an unknown unit"


@pytest.fixture
def table(tmp_path):
    return lambda *arguments, name="log.csv", **options: write_table(
        tmp_path / "run" / name, *arguments, **options
    )


@pytest.fixture
def imported(cli, workspace):
    def call(path, *settings):
        result = cli("import", path, "run", *settings)
        assert steering_by_picture(workspace.session("run")) == RIGHT
        return result

    return call


@pytest.mark.parametrize(
    ("header", "row", "image"),
    [
        ("image_path,steering_angle,command", "{path},{angle},0", "images/shot_{n:04}.jpg"),
        ("SteerAngle;Pitch Angle;Path", "{comma};{other};../run/{path}", "IMG/{n}.png"),
        ("Bild,Lenkung", "{name},{angle}", "bilder/{n}.jpg"),
        (",file,throttle,steer,steering_torque", "{n},{name},0.5,{angle},{other}", "{n}.jpeg"),
        ("# image angle", "{path} {angle}", "frames/{n}.bmp"),
        ("image,angular_z,linear_x", "{path},{angle},0.3", "a/b/{n}.webp"),
        ("image,steering", "C:\\Users\\a, b\\car\\IMAGES\\{name},{angle}", "images/{n}.jpg"),
        ("image,steering", "/home/pi/before_renaming/{name},{angle}", "pictures/{n}.jpg"),
        ("image,steering", "{name},{comma}", "images/{n}.jpg"),
        ("image,steering", "shot_{n},{angle}", "images/shot_{n}.png"),
        ("frame,steering", "{n1},{angle}", "images/frame_{n1:06}.png"),
        ("timestamp,steering", "{ms},{angle}", "{ms}.png"),
        ("depth,rgb,steering", "d{n}.png,{name},{angle}", "images/{n}.jpg"),
        ("Steering\tImageFile", "{angle}\t{name};rear_{n}.jpg", "images/{n}.jpg"),
        ("", "{path},{angle}", "images/{n}.jpg"),
        ("", "{name},{comma}", "images/{n}.jpg"),
        ("", "{n},{ms},{angle},{name},{path}", "images/{n}.jpg"),
        ("", "{path}|{angle}|0.5", "images/{n}.jpg"),
    ],
)
def test_each_picture_gets_its_own_steering(table, imported, header, row, image):
    result = imported(table(header, row, image).parent)
    assert (result["skipped"], result["drives"], result["steering"]["unit"]) == ({}, 1, UNKNOWN)


@pytest.mark.parametrize(
    ("header", "row", "image"),
    [
        ("time", "{s}", "{n}.jpg"),
        ("ts_micro", "{ms}", "{n}.jpg"),
        ("stamp", "{ms}000", "{n}.jpg"),
        ("TimeStamp", "{ms}000000", "{n}.jpg"),
        ("t", "{t}", "{n}.jpg"),
        ("millis", "{n}00", "{n}.jpg"),
        ("timestamp", "{n1}00000000", "{n}.jpg"),
        ("when", "2024-01-02T10:00:{t:06.3f}", "{n}.jpg"),
        ("date", "01/02/2024 10:00:{t:06.3f}", "{n}.jpg"),
        ("note", "", "Image_{ms}000.jpg"),
        ("note", "", "{s}.jpg"),
        ("note", "", "img_20240102_1000{t:09.6f}.jpg"),
        ("time", "{s:.0f}", "{ms}.jpg"),
    ],
)
def test_time_is_found_in_any_unit_in_a_column_or_in_the_names(table, imported, header, row, image):
    result = imported(table(f"image,steering,{header}", f"{{path}},{{angle}},{row}", image))
    assert (result["hz"], result["drives"]) == (pytest.approx(10), 1)


def test_seconds_with_the_point_taken_out_keep_their_order(table, imported, workspace):
    path = table("", "{path},{angle}", "{s}.jpg")
    for image in path.parent.glob("*.jpg"):
        image.rename(image.with_stem(image.stem.replace(".", "")))
    path.write_text("".join(line.replace(".", "", 1) for line in path.read_text().splitlines(True)))
    assert imported(path)["hz"] == pytest.approx(10)
    assert workspace.session("run").index["label"].tolist() == list(RIGHT.values())


def test_a_clock_of_whole_seconds_gives_the_rate_by_counting(table, cli):
    path = table("image,steering,time", "{path},{angle},{s:.0f}", numbers=range(100))
    result = cli("import", path, "run")
    assert (result["hz"], result["drives"]) == (pytest.approx(10, abs=0.2), 1)


def test_a_slow_log_is_one_drive_and_hz_replaces_its_times(table, cli):
    path = table("image,steering,time_s", "{path},{angle},{n}", numbers=range(0, 24, 2))
    slow, fast = cli("import", path, "slow"), cli("import", path, "fast", "hz=30")
    assert [(one["hz"], one["drives"]) for one in (slow, fast)] == [(0.5, 1), (30, 1)]


def test_a_clock_that_starts_again_begins_a_drive_and_is_not_sorted(table, cli, workspace):
    path = table("image,steering,t", "{path},{angle},{t}", "a/x{n}y{n}.jpg")
    first = path.read_text()
    path.write_text(first + table("image,steering,t", "{path},{angle},{t}", "a/z{n}y{n}.jpg").read_text())
    assert cli("import", path, "run")["skipped"] == {}
    assert workspace.session("run").index["drive"].tolist() == [0] * 12 + [1] * 12


def test_a_shuffled_table_is_put_in_the_order_of_its_images(table, imported, workspace):
    path = table("", "{path},{angle}")
    path.write_text("\n".join(random.Random(0).sample(path.read_text().splitlines(), 12)))
    imported(path)
    assert list(steering_by_picture(workspace.session("run"))) == list(range(12))


def test_joined_logs_may_have_their_columns_in_another_order(table, imported, cli):
    first = table("image,steering,throttle", "{path},{angle},0.5", numbers=range(6)).read_text()
    path = table("image,throttle,steering", "{path},0.5,{angle}", numbers=range(6, 12))
    path.write_text(first + path.read_text())
    imported(path)
    path.write_text(first + "image,speed,steering\n")
    assert "line 8: a second header" in cli("import", path, "other", status=2)["error"]


def test_one_short_row_does_not_make_whole_numbers_halves_of_one(table, cli):
    path = table("", "{path},9{n},1500")
    path.write_text(path.read_text().replace(",94,1500", ",94"))
    assert "could be any of these columns" in cli("import", path, "run", status=2)["error"]


@pytest.mark.parametrize(
    ("header", "row", "listed", "setting"),
    [
        ("", "{path},{other},{angle}", "2 (", "3"),
        ("image,steering_cmd,steering angle", "{path},{other},{angle}", "steering_cmd (", "Steering Angle"),
        ("image,angle,steering", "{path},{other},{angle}", "angle (", "steering"),
        ("image,steering", "{path},{other},{angle}", "2 (", "3"),
    ],
)
def test_two_possible_steerings_are_listed_and_a_setting_decides(
    table, cli, imported, header, row, listed, setting
):
    path = table(header, row)
    error = cli("import", path.parent, "run", status=2)["error"]
    assert listed in error
    assert "columns.steering=" in error
    imported(path.parent, f"columns.steering={setting}")


@pytest.mark.parametrize(
    ("header", "row", "settings", "cause"),
    [
        ("image,class_id", "{path},{n}", [], "class_id (0, "),
        ("image,label", "{path},left", [], "label (left)"),
        ("", "{path},{ms}", [], "no column of numbers"),
        ("image,steering,yaw", "{path},left,{angle}", [], "steering (left)"),
        ("image,steering", "{path},{angle}", ["columns.steering=wheel"], "is not one column"),
        ("image,steering,lap", "{path},{angle},x", ["columns.time=lap"], "does not read as a time"),
        ("a,b,steering", "{path},x{n}.jpg,{angle}", [], "columns.image="),
        ("image,steering", "gone/x{n}.jpg,{angle}", [], "such as gone/x0.jpg"),
        ("image,steering", "{path},{angle}", ["images=/etc"], "is no folder"),
        ("", "{path},{comma},0,5", [], "decimal points"),
    ],
)
def test_what_cannot_be_read_says_what_was_found(table, cli, header, row, settings, cause):
    error = cli("import", table(header, row).parent, "run", *settings, status=2)["error"]
    assert cause in error
    assert "UTF-8" not in error


@pytest.mark.parametrize("speed", ["1,205.5", "1.205,5", "1\N{NO-BREAK SPACE}205,5"])
def test_thousands_marks_are_read(table, imported, workspace, speed):
    imported(table("image;steering;speed", f"{{path}};{{angle}};{speed}"))
    assert workspace.session("run").frames()[0].unscaled_speed == 1205.5


def test_a_table_that_was_made_from_a_tub_gives_the_autopilot_no_label(table, cli):
    path = table("cam/image_array,user/angle,user/mode", "{path},{angle},user")
    path.write_text(path.read_text().replace(",user\n", ",local_angle\n", 5))
    result = cli("import", path, "run")
    assert (result["frames"], len(result["takeovers"])) == (7, 1)


def test_only_a_table_in_utf_16_gets_advice_on_encodings(table, cli):
    path = table("image,steering", "{path},{angle}")
    path.write_text(path.read_text(), encoding="utf-16")
    assert "Save it as UTF-8" in cli("import", path, "run", status=2)["error"]


def test_rows_without_steering_are_counted_and_a_spoilt_one_is_named(table, cli):
    path = table("image,steering", "{path},{angle}")
    whole = path.read_text()
    path.write_text(whole.replace("/0.jpg,-0.625", "/0.jpg,NaN").replace("/1.jpg,0.25", "/1.jpg,"))
    assert cli("import", path, "run")["skipped"] == {"incomplete row": 2}
    path.write_text(whole.replace("/1.jpg,0.25", "/1.jpg,#REF!"))
    assert "line 3: the steering '#REF!'" in cli("import", path, "other", status=2)["error"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "row"), [("driving_log.csv", "{name},{angle}"), ("data.txt", "{name} {angle}")]
)
def test_a_files_name_gives_it_no_unit_and_an_unknown_unit_mixes_with_no_known_one(table, cli, name, row):
    path = table("", row, "IMG/{n}.jpg", name=name, size_px=(320, 160))
    assert cli("import", path.parent, "own")["steering"]["unit"] == UNKNOWN
    cli("import", path.parent, "named", "steering.unit=radians")
    assert UNKNOWN in cli("train", "base", "own", "named", status=2)["error"]
    assert cli("import", path, "told", "preset=udacity")["rig"]["crop_top_px"] == 60


@pytest.mark.parametrize(
    ("header", "unit", "speed_mps", "unscaled"),
    [
        ("image,steering_deg,gas,speed (km/h)", "degrees", 10, None),
        ("image,angle [rad],throttle,speed_mps", "radians", 36, None),
        ("image,steering,throttle,speed", UNKNOWN, None, 36),
        ("ImageFile,Steering,Throttle,Speed,Brake,TimeStamp", "AirSim units (-1..1)", 36, None),
    ],
)
def test_throttle_and_speed_are_kept_in_the_units_that_the_header_names(
    table, imported, workspace, header, unit, speed_mps, unscaled
):
    row = "{path},{angle},0.25,36" + ",0,{ms}" * header.endswith("Stamp")
    assert imported(table(header, row))["steering"]["unit"] == unit
    frame = workspace.session("run").frames()[3]
    assert (frame.throttle, frame.speed_mps, frame.unscaled_speed) == pytest.approx(
        (0.25, speed_mps, unscaled)
    )


@pytest.mark.parametrize(
    ("values", "centre"),
    [
        ([80, 100], 90),
        ([0, 90, 90, 180], 90),
        ([1300, 1500, 1700], 1500),
        ([0.2, 0.5, 0.8], 0.5),
        ([0, 1, 2], 1),
    ],
)
def test_straight_that_is_not_zero_is_asked_for(table, cli, workspace, values, centre):
    path, logged = table("", "", "{n}.jpg"), (values * 6)[:12]
    path.write_text("".join(f"{number}.jpg {value}\n" for number, value in enumerate(logged)))
    assert f"steering.centre={centre}," in cli("import", path, "run", status=2)["error"]
    cli("import", path, "run", f"steering.centre={centre}", "steering.positive=left")
    assert workspace.session("run").index["label"] == pytest.approx([centre - value for value in logged])


@pytest.mark.parametrize("values", [[0.2, 0.4], [0, 0, 0, -25], [-0.9, -0.3]])
def test_one_bend_is_not_taken_for_another_centre(table, cli, values):
    path = table("", "", "{n}.jpg")
    path.write_text("".join(f"{number}.jpg {value}\n" for number, value in enumerate((values * 6)[:12])))
    assert cli("import", path, "run")["steering"]["min"] == min(values)
    assert "nowhere near" in cli("import", path, "other", "steering.centre=90", status=2)["error"]


def test_images_that_were_recorded_over_get_the_later_rows(table, imported):
    old = table("image,steering", "{path},{other}", numbers=range(8)).read_text()
    path = table("", "{path},{angle}")
    path.write_text(old + path.read_text())
    assert imported(path)["skipped"] == {"image recorded over": 8}


def test_another_folders_images_of_the_same_names_never_stand_in(table, cli, workspace):
    lost = table("image,steering", "/car/second/{name},{other}", "first/{n}.jpg").read_text()
    path = table("", "/car/first/{name},{angle}", "first/{n}.jpg")
    path.write_text(lost + path.read_text())
    assert cli("import", path, "run")["skipped"] == {"missing image": 12}
    assert steering_by_picture(workspace.session("run")) == RIGHT
    alone = table("", "/car/IMG1/{name},{other}", "IMG0/x{n}.jpg", name="log_1.csv")
    assert "None of the images" in cli("import", alone, "other", status=2)["error"]


def test_two_folders_with_the_names_are_listed_and_a_setting_decides(table, cli, imported):
    path = table("id,steering", "{n},{angle}", "training/{n}.png")
    (path.parent / "test").mkdir()
    for number in range(12):
        numbered_picture(100 + number).save(path.parent / f"test/{number}.png")
    assert "test, training. Say which with images=" in cli("import", path, "run", status=2)["error"]
    imported(path, "images=training")


def test_paths_may_lead_to_a_folder_beside_the_tables_but_no_further(table, imported, cli, tmp_path):
    path = table("", "{path},{angle}", "../images/{n}.jpg", name="logs/a.csv")
    imported(path)
    assert cli("import", tmp_path / "run", "whole")["frames"] == 12
    assert "None of the images" in cli("import", path.parent, "logs", status=2)["error"]
    for image in ("../private{n}.jpg", "../../private/x{n}.jpg"):
        path = table("", "{path},{angle}", image, name="logs/a.csv")
        assert "None of the images" in cli("import", path, "outside", status=2)["error"]


def test_side_cameras_are_never_taken_for_the_front_one(table, imported, cli):
    sides = table("filename,frame_id,angle", "{path},left_camera,{other}", "left/{n}.jpg").read_text()
    path = table("", "{path},center_camera,{angle}", "center/{n}.jpg")
    path.write_text(sides + path.read_text())
    assert imported(path)["skipped"] == {"side camera's row": 12}
    path = table("left,front,steer", "left/{name},{path},{angle}", "center/{n}.jpg")
    assert cli("import", path, "front")["side_views"] == 0
    assert cli("import", path, "both", "side_correction=5")["side_views"] == 12
