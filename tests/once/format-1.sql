-- A store as the guard of commit 87c4723 left it: K-1 and K-4 done, K-2 unknown, K-3 refused.
CREATE TABLE once_effects (id TEXT PRIMARY KEY, tool TEXT NOT NULL, subject TEXT NOT NULL, arguments TEXT NOT NULL, state TEXT NOT NULL, attempt INTEGER NOT NULL, sent_at DOUBLE PRECISION NOT NULL, doubted_at DOUBLE PRECISION, result TEXT, has_key INTEGER NOT NULL);
INSERT INTO "once_effects" VALUES('b8b5f0a82dc983d4a761803c0d0c283c','refund','["K-1"]','{"config": null, "euros": 64, "order": "K-1"}','done',1,1.79888481208495259284e+09,NULL,'"R-old"',1);
INSERT INTO "once_effects" VALUES('9b41d644dca3ce14c0f5348ed27aac39','refund','["K-2"]','{"config": null, "euros": 64, "order": "K-2"}','sent',1,1.79888481208728981015e+09,NULL,NULL,1);
INSERT INTO "once_effects" VALUES('c5a7ed783900ad2c56cde82583745033','refund','["K-3"]','{"config": null, "euros": 64, "order": "K-3"}','not_done',1,1.79888481208874607087e+09,NULL,NULL,1);
INSERT INTO "once_effects" VALUES('ae543fadd91f3d5ef17272b9a62ff7d9','refund','["K-4"]','{"config": {"token": "SECRET"}, "euros": 64, "order": "K-4"}','done',1,1.79888481209063839918e+09,NULL,'"R-old"',1);
CREATE TABLE once_format (version INTEGER NOT NULL);
INSERT INTO "once_format" VALUES(1);
