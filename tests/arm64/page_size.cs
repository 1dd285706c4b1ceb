// Shows that the emulated machine has the pages that a test asked for.
System.Console.WriteLine(System.Environment.SystemPageSize);
