// Runs a Simulation as CarAgent does, one tick for each line of JSON, and prints what the engine would be given.
// Given a Linux build's executable, it only does what PlayerBuild does after building.

using System.Runtime.InteropServices;
using System.Text.Json;
using Drivecl.Core;

if (args is [string executable])
{
    Drivecl.Editor.GrpcLibrary.CopyToManaged(executable);
    return;
}

var json = new JsonSerializerOptions { IncludeFields = true };
var simulation = new Simulation();
Stage staged = null;
simulation.Staged += stage => staged = stage;

while (Console.ReadLine() is string line)
{
    var tick = JsonSerializer.Deserialize<Tick>(line);
    foreach (byte[] message in tick.Messages)
        simulation.Receive(message);
    if (tick.Steering is float steering)
        simulation.Act(steering);
    byte[] receipt = simulation.Obey();
    var (pinhole, car) = (simulation.Pinhole, simulation.Car);
    var answer = new
    {
        channel = MessageReader.ChannelId,
        receipt,
        caption = simulation.Caption,
        pose = new[] { car.Pose.XM, car.Pose.YM, car.Pose.HeadingRad },
        size_px = new[] { pinhole.WidthPx, pinhole.HeightPx },
        frustum = Frustum(pinhole),
        views = Simulation.CameraNames
            .Select((name, number) => (name, pose: simulation.TakeView(number)))
            .Where(view => view.pose != null)
            .ToDictionary(view => view.name, view => Transform(view.pose.Value, pinhole.MountHeightM)),
        globals = staged?.ShaderGlobals.ToDictionary(one => one.Key, one => Numbers(one.Value)),
        pieces = staged?.Pieces.Select(Described),
    };
    Console.WriteLine(JsonSerializer.Serialize(answer, json));
    staged = null;
}

static float[] Frustum(Pinhole pinhole)
{
    var (left, right, bottom, top) = pinhole.NearEdgesM();
    return new[] { left, right, bottom, top, Pinhole.NearM, Pinhole.FarM };
}

static double[] Transform(Placement pose, double heightM, double scale = 1)
{
    var position = pose.UnityPosition(heightM);
    return new[] { position.X, position.Y, position.Z, pose.UnityYawDeg, scale };
}

static float[] Numbers(System.Numerics.Vector4 vector) => new[] { vector.X, vector.Y, vector.Z, vector.W };

static byte[] Bytes<T>(List<T> items) where T : struct =>
    MemoryMarshal.AsBytes(CollectionsMarshal.AsSpan(items)).ToArray();

static object Described(Piece piece) => new
{
    shader = piece.Shader,
    shadow_shader = piece.ShadowShader,
    radius_m = piece.RadiusM,
    visible_m = piece.VisibleM,
    vertices = Bytes(piece.Mesh.Vertices),
    triangles = Bytes(piece.Mesh.Triangles),
    shadow_triangles = Bytes(piece.Mesh.ShadowTriangles),
    copies = piece.Copies.Select(prop => Transform(prop.Pose, 0, prop.Scale)),
};

record Tick(byte[][] Messages, float? Steering);
