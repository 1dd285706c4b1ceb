// TypeMapping gathers the attributes of one group, also from the assemblies that they name.
// stress: yes
[assembly: TypeMap<Shapes>("list", typeof(List<int>))]
[assembly: TypeMap<Shapes>("größe", typeof(Shapes), typeof(string))]
[assembly: TypeMapAssociation<Shapes>(typeof(Uri), typeof(Shapes))]
[assembly: TypeMapAssociation<Shapes>(typeof(List<Environment.SpecialFolder[]>), typeof(int))]
[assembly: TypeMapAssemblyTarget<Shapes>("type-maps")]
[assembly: TypeMapAssemblyTarget<Shapes>("System.Linq")]
[assembly: TypeMap<Repeated>("twice", typeof(int))]
[assembly: TypeMap<Repeated>("twice", typeof(long))]
[assembly: TypeMapAssemblyTarget<Dangling>("Absent")]

var external = TypeMapping.GetOrCreateExternalTypeMapping<Shapes>();
Show((external["list"], external["größe"], external.TryGetValue("twice", out _)));
var proxies = TypeMapping.GetOrCreateProxyTypeMapping<Shapes>();
Show((proxies[typeof(Uri)], proxies.TryGetValue(typeof(int), out _)));
Try(() => proxies[typeof(List<Environment.SpecialFolder[]>)]);
Try(() => TypeMapping.GetOrCreateExternalTypeMapping<Repeated>());
Try(() => TypeMapping.GetOrCreateProxyTypeMapping<Dangling>());

class Shapes;
class Repeated;
class Dangling;
