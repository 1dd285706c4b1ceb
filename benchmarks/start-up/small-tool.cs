// A short job that touches much of the class library, as a command-line tool does: JSON, patterns, LINQ and tasks.
using System;
using System.Linq;
using System.Text.Json;
using System.Text.RegularExpressions;
using System.Threading.Tasks;

const string Settings = """[{"Name": "left-pad", "Version": "1.3.0"}, {"Name": "right-pad", "Version": "0.9.12"}]""";

Package[] packages = await Task.Run(() => JsonSerializer.Deserialize<Package[]>(Settings));
var newer = from package in packages
            where Regex.IsMatch(package.Name, @"^\w+-pad$")
            let version = Version.Parse(package.Version)
            orderby version
            select package with { Version = $"{version.Major}.{version.Minor + 1}.0" };
Console.WriteLine(JsonSerializer.Serialize(newer));

sealed record Package(string Name, string Version);
