using System.IO;

namespace Drivecl.Editor
{
    /// <summary>
    /// From 6000.3.16, 6000.4.7 and 6000.5, Unity puts ML-Agents' native library for Linux in Plugins/AnyCPU.
    /// Grpc.Core.dll does not look there, but it always looks in its own folder, Managed.
    /// </summary>
    public static class GrpcLibrary
    {
        const string FileName = "libgrpc_csharp_ext.x64.so";

        /// <summary>Does nothing if the build has the library directly in Plugins, as older editors leave it.</summary>
        public static void CopyToManaged(string linuxExecutable)
        {
            string data = Path.ChangeExtension(linuxExecutable, null) + "_Data";
            string source = Path.Combine(data, "Plugins", "AnyCPU", FileName);
            if (File.Exists(source))
                File.Copy(source, Path.Combine(data, "Managed", FileName), overwrite: true);
        }
    }
}
